"""Units for the tests of the RTL, as words of a command line."""


def unit(arch, inputs, acc, *settings):
    sets = [word for setting in settings for word in ("--set", setting)]
    return ("--arch", arch, "--in", inputs, "--acc", acc, *sets)


V100 = unit("v100", "fp16", "fp32")
V100_FP16 = unit("v100", "fp16", "fp16")
TINY_FUSED = unit("v100", "fp16", "fp16", "a=e2m1", "b=e2m1", "n_fma=2", "fraction_bits=4")
EXACT_FP8 = (*unit("p3109-dot", "binary8p4se", "fp32", "n_fma=8"), "--scale", "none")
KULISCH = ("--arch", "kulisch", "--in", "e4m3")

BUILTIN_OF_WIRING = {
    "fused": unit("h100", "fp16", "fp32"),
    "split": (*unit("h100", "e4m3", "fp32"), "--instr", "mma"),
    "exact": unit("mi100", "fp16", "fp32"),
    "pairwise": unit("mi250", "fp16", "fp32"),
    "grouped": unit("mi300x", "e4m3fnuz", "fp32"),
    "scaled4": (*unit("b200", "e2m1", "fp32"), "--instr", "mxf4", "--scale", "ue4m3/16"),
    "integer": unit("h100", "int8", "int32"),
    "graph": unit("rdna4", "fp16", "fp32"),
}

# With few lanes, since a netlist of gates is slow to make and to compile.
SMALL_OF_WIRING = {
    "fused": unit("v100", "fp16", "fp16", "n_fma=2"),
    "split": (*BUILTIN_OF_WIRING["split"], "--set", "n_fma=4"),
    "exact": unit("mi100", "fp16", "fp32", "n_fma=2", "a=e3m2", "b=e3m2", "acc=fp16"),
    "pairwise": unit("mi250", "bf16", "fp32", "n_fma=2"),
    "grouped": (*BUILTIN_OF_WIRING["grouped"], "--set", "n_fma=2"),
    "scaled4": (*BUILTIN_OF_WIRING["scaled4"], "--set", "n_fma=4", "--set", "group_lanes=2"),
    "integer": unit("h100", "int8", "int32", "n_fma=2"),
    "graph": unit("rdna3", "fp16", "fp32"),
}

"""Exact sums, which the RTL regroups, and fixed point, which it keeps in two's complement."""

import pytest

from .units import EXACT_FP8, KULISCH

# The products cancel, and c is far below their last place.
CANCELLED = (
    "@ arch=p3109-dot a=binary8p4se b=binary8p4se acc=fp32 set.n_fma=8\n"
    "7e 7e | 7e fe | 00012345 | 00012345\n"
)


def exact(*settings):
    words = ("--arch", "p3109-dot", "--in", "binary8p4se", "--scale", "none")
    return (*words, *(word for setting in settings for word in ("--set", setting)))


FP4 = ("a=e2m1", "b=e2m1", "n_fma=4")
# Each with blocks that its RTL must have, and must not have.
REGROUPED = {
    "plain": (EXACT_FP8, ["add_fixed"], []),
    "one-scale": (
        exact(*FP4, "scale=ue8m0/4", "rounding=rd", "signed_zero=true"),
        ["apply_scales_fixed"],
        ["apply_scales_lane0"],
    ),
}
MORE_REGROUPED = {
    "two-scales": (exact(*FP4, "scale=ue4m3/2"), ["apply_scales_fixed1"], []),
    "zero-scale-and-signed-zeros": (
        exact(*FP4, "scale=ue4m3/4", "signed_zero=true"),
        ["add_fixed"],
        ["apply_scales_fixed"],
    ),
    "stochastic": (exact("n_fma=4", "acc=bf16", "rounding=src"), ["add_fixed"], []),
    "flushing": (
        exact(*FP4, "scale=binary8p1uf/4", "acc=fp16", "flush_outputs=true", "tininess=after"),
        ["apply_scales_fixed"],
        [],
    ),
    "c-after": (exact("n_fma=4", "c_place=after", "rounding=ru"), ["align_c"], ["add_fixed"]),
    "running-sum": (("--arch", "kulisch", "--in", "fp16"), ["add_total_fixed"], []),
}
DESIGNS = REGROUPED | MORE_REGROUPED


@pytest.mark.parametrize(
    "name", [*REGROUPED, *(pytest.param(name, marks=pytest.mark.long) for name in MORE_REGROUPED)]
)
def test_a_regrouped_sum_gives_the_same_bits(run, report, hard_vectors, tmp_path, name):
    words, present, absent = DESIGNS[name]
    run("rtl", *words, "-o", tmp_path / "rtl", "--vectors", 1)
    text = (tmp_path / "rtl/mma_unit.sv").read_text()
    assert all(f"u_{block}" in text for block in present)
    assert not any(f"u_{block}" in text for block in absent)
    result = report("replay", hard_vectors(*words, count=20_000), "--engine", "rtl")
    assert (result["vectors"], result["mismatches"]) == (20_000, 0)


def test_products_that_cancel_leave_c_whole(run):
    run("replay", "-", "--cosim", stdin=CANCELLED)


def test_twos_complement_wires_equal_systemcs(report, hard_vectors):
    assert report("replay", hard_vectors(*KULISCH, count=500), "--cosim")["vectors"] == 500


TWOS_BUGS = {
    "decode_c": (KULISCH, "mma_decode_twos.sv", "1'b0, negative, code_i}", "1'b0, 1'b0, code_i}"),
    "align_block": (KULISCH, "mma_align_twos.sv", "? -((InSigBits", "? ~((InSigBits"),
    "add_fixed": (exact("n_fma=2"), "mma_add_twos.sv", "BareZero ? sum != '0 : ", ""),
    "encode": (KULISCH, "mma_encode_twos.sv", ": Bits'(value)", ": Bits'(top)"),
}


@pytest.mark.long
@pytest.mark.parametrize("block", TWOS_BUGS)
def test_proof_catches_a_bug_in_twos_complement(tool, report, edited_blocks, block):
    tool("z3")
    unit, *edit = TWOS_BUGS[block]
    words = ("prove", *unit, "--only", block, "--timeout", 60)
    assert report(*words)["closed"]
    claims = report(*words, "--blocks", edited_blocks(*edit), status=1)["claims"]
    assert "failed" in [claim["result"] for claim in claims]

"""Libraries' recipes against the codes that those libraries gave, and checkpoints' layouts."""

import itertools
import json
import struct

import ml_dtypes
import numpy as np
import pytest

import mmalab

pytestmark = pytest.mark.filterwarnings("ignore::mmalab.ConversionWarning")
MX_FORMATS = "e4m3", "e5m2", "e2m3", "e3m2", "e2m1"
E4M3 = ml_dtypes.float8_e4m3fn


@pytest.fixture(scope="module")
def golden(shared):
    return lambda name: np.load(shared("data/quantisation") / f"{name}.npy")


def packed(codes):
    return codes[..., ::2] | codes[..., 1::2] << 4


def swizzled(scales):
    """As torchao's to_blocked."""
    whole = np.pad(scales, [(0, -scales.shape[0] % 128), (0, -scales.shape[1] % 4)])
    return whole.reshape(-1, 4, 32, whole.shape[1] // 4, 4).transpose(0, 3, 2, 1, 4).ravel()


@pytest.mark.parametrize(
    ("element", "rule"),
    [
        *itertools.product(MX_FORMATS, ["floor", "rceil", "ceil", "even"]),
        *itertools.product(["e4m3", "e2m1"], ["rceil-v018"]),
    ],
)
def test_an_mx_rule_gives_torchaos_codes(golden, element, rule):
    result = mmalab.quantise(golden("x"), element, recipe=rule)
    np.testing.assert_array_equal(result.scales.codes, golden(f"mx-{element}-{rule}.scales"))
    codes = packed(result.elements.codes) if element == "e2m1" else result.elements.codes
    has_scale = np.repeat(result.scales.codes != 255, codes.shape[1] // 5, axis=1)
    assert np.count_nonzero(~has_scale) <= 32
    expected = golden(f"mx-{element}-{rule}.elements")
    np.testing.assert_array_equal(codes[has_scale], expected[has_scale])


@pytest.mark.parametrize(
    ("recipe", "factor"),
    [
        ("nvfp4-torchao", "0x1.63f64p-9"),
        ("nvfp4-torchao-single", "0x1p0"),
        ("nvfp4-modelopt", "0x1.63f64p-9"),
        ("nvfp4-te", "0x1.70381cp+8"),
    ],
)
def test_an_nvfp4_recipe_gives_its_librarys_codes(golden, recipe, factor):
    factor = float.fromhex(factor)
    # A larger value elsewhere must not matter once the factor is given.
    x = np.vstack([golden("x_moderate"), np.full((1, 160), 99, "f4")])
    chosen = mmalab.quantise(x[:-1], "e2m1", recipe=recipe)
    assert (chosen.factor if chosen.divisor is None else chosen.divisor) == factor
    for result in chosen, mmalab.quantise(x, "e2m1", recipe=recipe, factor=factor):
        np.testing.assert_array_equal(result.scales.codes[:132], golden(f"{recipe}.scales"))
        codes = packed(result.elements.codes[:132])
        np.testing.assert_array_equal(codes, golden(f"{recipe}.elements"))


@pytest.mark.parametrize(
    "recipe",
    [
        *(f"fp8-torchao-{group}" for group in ("tensor", "row", "train-row")),
        *(f"fp8-deepgemm-{group}" for group in ("1x128", "1x128-pow2", "128x128")),
    ],
)
def test_an_fp8_recipe_gives_its_librarys_codes(golden, recipe):
    x = golden("x_moderate")[4:, :128] if "torchao" in recipe else golden("x_moderate")
    factors = golden(f"{recipe}.scales")
    expected = golden(f"{recipe}.elements")
    for given in None, factors:
        result = mmalab.quantise(x, "e4m3", recipe=recipe, scales=given)
        kept = result.scales.values if result.divisor is None else result.divisor
        np.testing.assert_array_equal(kept.ravel(), factors.ravel())
        is_nan = expected & 127 == 127
        np.testing.assert_array_equal(np.isnan(result.elements.values), is_nan)
        np.testing.assert_array_equal(result.elements.codes[~is_nan], expected[~is_nan])


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype("f4")


@pytest.mark.parametrize("recipe", mmalab.recipes())
def test_gemm_quantises_as_quantise_does(recipe):
    a, b = normal(130, 256), normal(256, 131)
    element = "e2m1" if "nvfp4" in recipe else "e4m3"
    x, w = (
        mmalab.quantise(a, element, recipe=recipe),
        mmalab.quantise(b, element, recipe=recipe, axis=0),
    )
    given = {"factor_a": x.scales, "factor_b": w.scales}
    if not recipe.startswith("fp8"):
        given = {
            "scale_a": x.scales,
            "scale_b": w.scales,
            "factor_a": x.factor,
            "factor_b": w.factor,
        }
        given["scale"] = "ue4m3/16" if "nvfp4" in recipe else "ue8m0/32"
    d = mmalab.gemm(a, b, arch="b200", quantise=recipe)
    np.testing.assert_array_equal(d, mmalab.gemm(x.elements, w.elements, arch="b200", **given))
    assert np.linalg.norm(d - a @ b) < (0.2 if element == "e2m1" else 0.06) * np.linalg.norm(a @ b)


def test_swizzled_scales_are_those_of_torchao(golden):
    name = "nvfp4-torchao"
    tiles, scales = golden(f"{name}.swizzled"), golden(f"{name}.scales")
    np.testing.assert_array_equal(swizzled(scales), tiles)
    ones = np.full((132, 160), 2, "u1")
    options = {"arch": "b200", "inputs": "e2m1", "scale": "ue4m3/16"}
    d = mmalab.gemm(ones, ones.T, scale_a=scales, scale_b=scales.T, **options)
    options |= {"scale_a": tiles, "scale_b": tiles.reshape(64, -1)}
    again = mmalab.gemm(ones, ones.T, swizzled_a=True, swizzled_b=True, **options)
    np.testing.assert_array_equal(again, d)
    with pytest.raises(mmalab.Error, match="size of swizzled scales"):
        mmalab.gemm(ones, ones.T, **options)


@pytest.mark.parametrize(
    ("options", "known"),
    [
        ({"quantise": "mx-rceil"}, {"scale": "ue8m0/32", "inputs": "e4m3"}),
        ({"quantise": "nvfp4-torchao-single"}, {"scale": "ue4m3/16"}),
        ({"quantise": "fp8-torchao-row", "kernel": "vllm"}, {"inputs": "e4m3", "instr": "tcgen05"}),
    ],
)
def test_the_search_finds_the_recipe(options, known):
    a, b = normal(8, 32), normal(32, 8)
    d = mmalab.gemm(a, b, arch="b200", **options)
    found = mmalab.verify(a, b, claimed=d, arch="b200", search=True, **known).matches
    assert {"quantise": options["quantise"]} in [match.options for match in found]


@pytest.mark.parametrize("options", ["--quantise rceil", "--quantise-a-by s.npy"])
def test_a_scale_that_is_rounded_up_does_not_clip(run, shared, options):
    command = f"gemm x.npy ones.npy --arch b200 --in e4m3 --scale ue8m0/32 -o - {options}"
    assert float(run(*command.split(), cwd=shared("cases/mx-scale-rounding")).stdout) == 511


NVFP4 = "w:x w:packed --packed --in e2m1 --scale ue4m3/16 --scale-a w:xs"


@pytest.mark.parametrize(
    ("options", "flag", "expected"),
    [
        (f"{NVFP4} --scale-b w:tiled --factor-b w:multiplier", "--swizzled-b", "nvfp4"),
        (f"{NVFP4} --scale-b w:scale --factor-b w:divisor", "--reciprocal-b", "nvfp4"),
        ("w:x w:blocks --in e4m3,e2m1 --scale ue8m0/32 --scale-b w:mx", "", "mxfp4"),
    ],
)
def test_scales_as_they_are_stored(run, shared, options, flag, expected):
    words = [*options.replace("w:", "w.safetensors:").split(), "--transpose-b", "--arch", "b200"]
    words += ["--claimed", f"{expected}.npy"]
    folder = shared("cases/checkpoint-layouts")
    run("verify", *words, *flag.split(), cwd=folder)
    if flag:
        assert f"add {flag}" in run("verify", *words, cwd=folder, status=1).stderr
        assert flag in run("verify", *words, "--search", cwd=folder).stdout


def write_checkpoint(folder, tensors):
    """With each tensor in a shard of its own."""
    types = {"uint8": "U8", "float32": "F32", "float8_e4m3fn": "F8_E4M3", "int32": "I32"}
    for i, (name, tensor) in enumerate(tensors.items()):
        entry = {"dtype": types[tensor.dtype.name], "shape": tensor.shape}
        header = json.dumps({name: entry | {"data_offsets": [0, tensor.nbytes]}}).encode()
        data = struct.pack("<Q", len(header)) + header + tensor.tobytes()
        (folder / f"{i}.safetensors").write_bytes(data)
    index = {"weight_map": {name: f"{i}.safetensors" for i, name in enumerate(tensors)}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))


def layouts():
    """A layer's tensors, its name, and the same product from its parts."""
    w = normal(130, 256)
    nv, mx = mmalab.quantise(w, "e2m1", "ue4m3/16"), mmalab.quantise(w, "e2m1")
    fp8 = mmalab.quantise(w, "e4m3", recipe="fp8-deepgemm-128x128")
    g, input_g = np.array(nv.factor, "f4"), np.array(0.003, "f4")
    nv_parts = {"b": nv.elements.T, "scale_b": nv.scales.T, "factor_b": g}
    mx_parts = {"b": mx.elements.T, "scale_b": mx.scales.T}
    nv_codes, nv_scales = packed(nv.elements.codes), nv.scales.codes.view(E4M3)
    yield (
        {
            "l.weight": nv_codes,
            "l.weight_scale": nv_scales,
            "l.weight_scale_2": g,
            "l.input_scale": input_g,
        },
        "l",
        nv_parts | {"quantise": "nvfp4-modelopt", "quantise_a_by": input_g},
    )
    yield (
        {
            "l.weight_packed": nv_codes,
            "l.weight_scale": nv_scales,
            "l.weight_global_scale": 1 / g[None],
            "l.input_global_scale": 1 / input_g[None],
        },
        "l",
        nv_parts
        | {
            "factor_b": 1 / (1 / g),
            "quantise": "nvfp4-compressed-tensors",
            "quantise_a_by": 1 / input_g,
        },
    )
    yield (
        {"l.weight_packed": packed(mx.elements.codes), "l.weight_scale": mx.scales.codes},
        "l",
        mx_parts | {"quantise": "mx-even", "inputs": "e2m1"},
    )
    yield (
        {"l.weight": fp8.elements.codes.view(E4M3), "l.weight_scale_inv": fp8.scales.values},
        "l",
        {"b": fp8.elements.T, "factor_b": fp8.scales.T, "quantise": "fp8-deepseek-1x128"},
    )
    blocks = packed(mx.elements.codes).reshape(130, 8, 16)
    for mark in "._":
        yield (
            {
                f"l{mark}blocks": np.stack([~blocks, blocks]),
                f"l{mark}scales": np.stack([mx.scales.codes + 1, mx.scales.codes]),
            },
            "l[1]",
            mx_parts | {"quantise": "mx-floor"},
        )
    yield {"l.weight": w}, "l", {"b": w.T}


@pytest.mark.parametrize("layout", range(7))
def test_a_layer_is_found_by_its_name(run, tmp_path, layout):
    tensors, name, parts = list(layouts())[layout]
    write_checkpoint(tmp_path, tensors)
    x = normal(3, 256)
    np.save(tmp_path / "x.npy", x)
    expected = mmalab.gemm(x, arch="b200", **parts)
    exact = x @ normal(130, 256).T
    assert np.linalg.norm(expected - exact) < 0.25 * np.linalg.norm(exact)
    layer = f"model.safetensors.index.json:{name}"
    run("gemm", "x.npy", layer, "--arch", "b200", "-o", "y.npy", cwd=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), expected)
    assert mmalab.verify(x, mmalab.Layer(f"{tmp_path}:{name}"), claimed=expected, arch="b200")


@pytest.mark.parametrize("other", ["pre_quant_scale", "scale_weight", "SCB", "weight.absmax"])
def test_no_scale_of_a_layer_goes_unused(tmp_path, other):
    write_checkpoint(tmp_path, {"l.weight": normal(2, 2).astype(E4M3), f"l.{other}": normal(2)})
    with pytest.raises(mmalab.Error, match=f"it also has l.{other}"):
        mmalab.Layer(f"{tmp_path}:l")


def test_a_layer_of_deepseeks_own_converter(tmp_path):
    ones = np.ones((2, 128), "f4")
    factors = {"l.scale": np.full((1, 1), 0.25, "f4"), "l.k_scale": normal(1)}
    write_checkpoint(tmp_path, {"l.weight": ones.astype(E4M3)} | factors)
    layer = mmalab.Layer(f"{tmp_path}:l")
    assert (mmalab.gemm(448 * ones, layer, arch="h100") == 448 * 128 / 4).all()
    for options in {"reciprocal_b": True}, {"quantise_b_by": 2.0}, {"quantise": "none,nvfp4"}:
        with pytest.raises(mmalab.Error, match="brings B's scales and factors itself"):
            mmalab.gemm(ones, layer, arch="h100", **options)


def test_a_layer_of_another_scheme_is_refused(tmp_path):
    write_checkpoint(tmp_path, {"l.weight": normal(2, 2).astype(E4M3), "l.weight_scale": normal(2)})
    with pytest.raises(mmalab.Error, match=r"it also has l\.weight_scale"):
        mmalab.Layer(f"{tmp_path}:l")
    with pytest.raises(mmalab.Error, match=r"no tensor 'm'; it holds 'l\.weight'"):
        mmalab.Layer(f"{tmp_path}:m")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"quantise": "up"}, "unknown recipe 'up'; give one of mx-floor"),
        (
            {"quantise": "rceil", "scale": "ue4m3/16", "inputs": "e2m1"},
            "is for scales such as ue8m0/32",
        ),
        ({"quantise": "fp8-te-tensor", "inputs": "bf16"}, "at most 8 bits"),
        ({"quantise": "nvfp4", "factor_a": 2}, "give it as --quantise-a-by"),
        ({"quantise": "nvfp4", "quantise_a_by": 0.0}, "positive and finite"),
        ({"quantise": "rceil", "quantise_a_by": [[3.0], [1.0]]}, "not a value of ue8m0"),
        ({"inputs": "e4m3", "quantise_a_by": [1.0, 2.0, 3.0]}, "does not suit"),
        ({"reciprocal_b": True}, "no factor"),
        ({"swizzled_a": True}, "no scales"),
    ],
)
def test_scaling_that_makes_no_sense_is_refused(options, cause):
    with pytest.raises(mmalab.Error, match=cause):
        mmalab.gemm(normal(2, 32), normal(32, 2), arch="b200", **options)


@pytest.mark.parametrize(
    "options",
    [
        *({"quantise": recipe} for recipe in ("rceil", "nvfp4", "nvfp4-te", "fp8-te-tensor")),
        {"quantise": "fp8-torchao-train-row"},
        {"quantise": "fp8-deepgemm-128x128"},
        {"quantise": "nvfp4-modelopt", "quantise_a_by": 0.01},
        {"inputs": "e4m3", "quantise_a_by": np.linspace(0.01, 0.1, 2050, dtype="f4")},
    ],
)
def test_a_sample_quantises_only_the_rows_that_it_needs(options):
    tall, flat = normal(2050, 128), normal(128, 2)
    tall[1234, 5] = 50
    # B is read along its other axis.
    for a, b in [(tall, flat), (flat.T, tall.T.copy())][: 1 if "quantise_a_by" in options else 2]:
        d = mmalab.gemm(a, b, arch="b200", **options)
        result = mmalab.verify(a, b, claimed=d, arch="b200", sample=4, seed=1, **options)
        assert result
        assert max(report.values for report in result.best.conversions) <= 4 * 128 * 128

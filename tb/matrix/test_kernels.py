"""Every named kernel against plain_kernels.py, and the language of steps and formulas."""

import tomllib
import zlib
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from plain_kernels import Element, fma_chain

import mmalab

KERNELS = {
    kernel["name"]: kernel
    for file in sorted((Path(__file__).parents[2] / "kernels").glob("*.toml"))
    for kernel in tomllib.loads(file.read_text())["kernel"]
}
FMA = mmalab.unit("mi250", "fp32")


def fractions(values):
    return tuple(Fraction(float(x)) for x in np.ravel(values))


def chain_on(unit):
    """A matrix unit's own arithmetic has its tests elsewhere."""

    def chain(products):
        a, b = np.array(products, float).reshape(-1, 2).T
        return Fraction(float(mmalab.dot(a, b, arch=unit)))

    return fma_chain if unit is FMA else chain


def check_kernel(name, seed, depth=None, **chosen):
    kernel = KERNELS[name]
    rng = np.random.default_rng([zlib.crc32(name.encode()), seed])
    parameters = {key: int(rng.choice(v)) for key, v in kernel.get("parameters", {}).items()}
    parameters |= chosen
    depth = depth or int(rng.integers(1, 40) if seed % 4 == 3 else rng.integers(300, 700))
    unit = FMA if seed % 2 or "instr" in kernel else mmalab.unit("a100", "fp16")
    a, b = (rng.standard_normal(shape).astype("f2") for shape in ((2, depth), (depth, 2)))

    def normal(*shape):
        return rng.standard_normal(shape).astype("f4")

    schedule = kernel["schedule"]
    options = {"kernel": ":".join([name, *(f"{key}={v}" for key, v in parameters.items())])}
    plain = {}
    if seed % 3 == 1:
        options["out"], plain["precision"] = "bf16", 8
    if ("split_align" in schedule and "split_k" not in schedule) or name == "cublas-fp8":
        options["split_k"] = plain["splits"] = int(rng.integers(1, 5))
        if plain["splits"] > 1 and "out" in options and "serial" not in schedule and seed > 2:
            options["partial"], plain["merge"] = "bf16", "partial"
    c, bias, sa, sb = np.zeros((2, 2)), np.zeros(2), np.ones((2, 1)), np.ones((1, 2))
    if name != "rdna4-wave32" and seed > 0:
        options["bias"] = bias = normal(2)
        if "epilogue" not in schedule or "alpha" in schedule:
            options["c"] = c = normal(2, 2)
            options["alpha"], options["beta"] = normal(2)
            plain["alpha"], plain["beta"] = fractions([options["alpha"], options["beta"]])
    if "sa" in schedule or name == "deepgemm":
        blocks = -(-depth // 128) if name.startswith("deep") else 1
        options["factor_a"] = sa = normal(2, blocks)
        options["factor_b"] = sb = normal(blocks, 2)

    d = mmalab.gemm(a, b, arch=unit, **options)
    for i, j in np.ndindex(2, 2):
        element = Element(
            list(zip(fractions(a[i]), fractions(b[:, j]), strict=True)),
            chain_on(unit),
            c=Fraction(float(c[i, j])),
            bias=Fraction(float(bias[j])),
            sa=fractions(sa[i]),
            sb=fractions(sb[:, j]),
            **plain,
        )
        assert float(d[i, j]) == getattr(element, name.replace("-", "_"))(**parameters), options
    traced = mmalab.explain(a, b, arch=unit, element=(1, 1), **options).splitlines()[0]
    assert float(traced.split("(")[1][:-1]) == d[1, 1]


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_equals_its_plain_implementation(name):
    for seed in range(5):
        check_kernel(name, seed)


@pytest.mark.long
@pytest.mark.parametrize("name", KERNELS)
def test_many_more_cases(name):
    for seed in range(5, 30):
        check_kernel(name, seed)


@pytest.mark.parametrize("name", ["cublas-blocks", "cublas-blocks-pairs"])
@pytest.mark.parametrize(
    "blocks", [1, 5, *(pytest.param(n, marks=pytest.mark.long) for n in range(2, 17) if n != 5)]
)
def test_each_count_of_thread_blocks_with_a_tile_for_each_and_more(name, blocks):
    check_kernel(name, 0, depth=(256 if "pairs" in name else 128) * (blocks + 1) + 5, blocks=blocks)


@pytest.mark.parametrize("blocks", [3, 13])
def test_the_search_finds_the_count_of_thread_blocks(blocks):
    rng = np.random.default_rng(blocks)
    a, b = (rng.standard_normal(shape).astype("f2") for shape in ((2, 2000), (2000, 8)))
    options = {"arch": "h100", "inputs": "fp32"}
    d = mmalab.gemm(a, b, kernel=f"cublas-blocks:blocks={blocks}", **options)
    found = mmalab.verify(a, b, claimed=d, search=True, kernel="cublas-blocks", **options)
    assert [match.kernels for match in found.matches] == [[f"cublas-blocks:blocks={blocks}"]]


@pytest.mark.long
def test_more_thread_blocks_than_the_last_sum_has_places():
    check_kernel("cublas-blocks", 0, depth=128 * 150 + 5, blocks=140)


def test_list_shows_each_kernel_with_its_evidence(run):
    rows = [line.split()[:2] for line in run("list").stdout.splitlines()]
    details = run("list", "--kernels").stdout
    for name, kernel in KERNELS.items():
        assert [name, kernel["evidence"]] in rows
        assert kernel["evidence"] in ("bits", "reported", "unconfirmed")
        assert kernel["schedule"] in details


def test_the_leftover_first_changes_a_sum_and_explain_shows_how():
    x = np.zeros(36, "f2")
    x[[0, 3, 4]] = 1, 2**-12, 2**-12
    assert mmalab.dot(x, x, arch="a100") == 1 + 2**-23
    assert mmalab.dot(x, x, arch="a100", kernel="cutlass2") == 1
    text = mmalab.explain(x, x, arch="a100", kernel="cutlass2-sliced", bias=2)
    for step in "k = 0..31 on the unit", "k = 32..35, 28 zeros", "chain 0 + chain 1", "t0 + bias":
        assert step in text


def test_steps_carry_block_scales_along():
    rng = np.random.default_rng(1)
    a, b = (mmalab.quantise(rng.standard_normal((3, 160)), "e4m3") for _ in range(2))

    def product(ks, **options):
        blocks = [k // 32 for k in ks[::32]]
        operands = a.elements.codes[:, ks], b.elements.codes[:, ks].T
        options |= {"arch": "b200", "inputs": "e4m3", "scale": "ue8m0/32"}
        options |= {"scale_a": a.scales.codes[:, blocks], "scale_b": b.scales.codes[:, blocks].T}
        assert f"({mmalab.gemm(*operands, **options)[2, 1].item()!r})" in mmalab.explain(
            *operands, element=(2, 1), **options
        )
        return mmalab.gemm(*operands, **options)

    ks = np.arange(160)
    slices = [product(ks[ks // 32 % 2 == lane]) for lane in (0, 1)]
    np.testing.assert_array_equal(product(ks, steps="deal(2,32)"), slices[0] + slices[1])
    with pytest.raises(mmalab.Error, match="cut a block scale"):
        product(ks, steps="deal(2,8)")


@pytest.mark.parametrize(
    ("steps", "total"),
    [
        ("runs(1)", 1),
        ("runs(1) add(descending)", 1 + 2**-22),
        ("runs(1) add(tree)", 1 + 2**-23),
        ("deal(2,2) add(descending)", 1 + 2**-23),
        ("permute(1,3,2,1,0)", 1 + 2**-22),
    ],
)
def test_c_starts_the_chain_that_has_the_first_product(steps, total):
    assert mmalab.dot([0, *[2**-24] * 3], [1] * 4, 1, arch=FMA, steps=steps) == (
        1 if steps.startswith("permute") else total
    )
    assert mmalab.dot([1, *[2**-24] * 3], [1] * 4, arch=FMA, steps=steps) == total


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kernel": "cutlas"}, "unknown kernel 'cutlas'; give one of .*cutlass2"),
        ({"kernel": "cutlass2:depth=8"}, "cutlass2 has tile"),
        ({"kernel": "cutlass2:tile=0"}, "not an integer from 1"),
        ({"steps": "deal(4)"}, r"write deal\(LANES,STRIPE\)"),
        ({"steps": "deal(4,8"}, r"expected '\)' at the end"),
        ({"steps": "residue(8) add(tree)"}, "must follow a step that makes parts"),
        ({"steps": "permute(4,0,0)"}, "each of the stripes 0 to 1 once"),
        ({"epilogue": "s*gamma"}, "'gamma' is not one of s, c"),
        ({"epilogue": "alpha*c"}, "does not use s"),
        ({"epilogue": "s*c"}, "loses s"),
        ({"epilogue": "(" * 600}, "more than 500 characters"),
        ({"epilogue": "sa*s", "factor_b": 2}, "no place for sb"),
        ({"kernel": "vllm", "alpha": 2}, "no place for alpha"),
        ({"kernel": "vllm", "c": 1, "bias": 1}, "no place for c"),
        ({"kernel": "vllm", "factor_a": [[1, 2]]}, "cannot vary along K"),
        ({"steps": "deal(2,8)", "factor_a": [[1, 2]]}, "have different factors"),
        ({"split_k": 2, "split_order": "serial", "reduce": "bf16"}, "reduce does not apply"),
    ],
)
def test_a_schedule_that_makes_no_sense_is_refused(options, cause):
    with pytest.raises(mmalab.Error, match=cause):
        mmalab.gemm(np.ones((1, 256)), np.ones((256, 1)), arch=FMA, **options)

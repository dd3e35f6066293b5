"""Each operation has the bits of mmalab.gemm on the same operands, forward and backward."""

import math

import pytest
import torch
import torch.nn.functional as F

import mmalab
import mmalab.torch

M, N, K, BATCH = 5, 7, 70, 3
FLOATS = [torch.float32, torch.bfloat16, torch.float16, torch.float64]


def on(arch="h100", **options):
    return mmalab.torch.on(arch, strict=True, **{"inputs": "bf16"} | options)


def randn(*shapes, dtype=torch.float32):
    return [torch.randn(shape).to(dtype).requires_grad_() for shape in shapes]


# Each is alpha * a @ b + beta * c, given the shapes of a, b and perhaps c.
PRODUCTS = {
    "mm": (torch.mm, (M, K), (K, N)),
    "bmm": (torch.bmm, (BATCH, M, K), (BATCH, K, N)),
    "mv": (torch.mv, (M, K), (K,)),
    "dot": (torch.dot, (K,), (K,)),
    "vdot": (torch.vdot, (K,), (K,)),
    "matmul": (torch.matmul, (M, K), (K, N)),
    "matmul-folded": (torch.matmul, (2, BATCH, M, K), (K, N)),
    "matmul-broadcast": (torch.matmul, (2, 1, M, K), (BATCH, K, N)),
    "matmul-left": (torch.matmul, (M, K), (BATCH, K, N)),
    "matmul-row": (torch.matmul, (K,), (K, N)),
    "matmul-vectors": (torch.matmul, (K,), (K,)),
}
SUMS = {
    "addmm": ((M, K), (K, N), (M, N)),
    "baddbmm": ((BATCH, M, K), (BATCH, K, N), (BATCH, M, N)),
    "addmv": ((M, K), (K,), (M,)),
}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", PRODUCTS)
def test_products(name, dtype, grad_mode, gemm, same):
    function, *shapes = PRODUCTS[name]
    a, b = randn(*shapes, dtype=dtype)
    with on(), grad_mode():
        d = function(a, b)
        out = torch.empty(0, dtype=dtype)
        assert function(a.detach(), b.detach(), out=out) is out
    same(d, gemm(a, b))
    same(out, d)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("factors", [{}, {"alpha": 0.3, "beta": -1.7}, {"alpha": 2}])
@pytest.mark.parametrize("name", SUMS)
def test_sums(name, factors, dtype, grad_mode, gemm, same):
    a, b, c = (x.detach() for x in randn(*SUMS[name], dtype=dtype))
    function = getattr(torch, name)
    with on(), grad_mode():
        results = [function(c, a, b, **factors), torch.empty(0, dtype=dtype), c.clone()]
        function(c, a, b, out=results[1], **factors)
        getattr(results[2], f"{name}_")(a, b, **factors)
        broadcast = function(c[0], a, b, **factors)
    for d in results:
        same(d, gemm(a, b, c, **factors))
    same(broadcast, gemm(a, b, c[0], **factors))


def test_these_operands_tell_the_orders_and_the_cpu_apart(gemm):
    a, b, c = randn(*SUMS["addmm"])
    d = gemm(a, b, c)
    assert not torch.equal(d, gemm(a, b, c, c_order="first"))
    assert not torch.equal(d, torch.addmm(c, a.bfloat16().float(), b.bfloat16().float()))


def test_c_is_not_read_if_beta_is_zero(gemm, same):
    a, b = randn((M, K), (K, N))
    with on():
        d = torch.addmm(torch.tensor(math.nan), a, b, beta=0)
    same(d, gemm(a, b))


def test_addbmm_is_one_sum_over_the_batch_and_k(gemm, same):
    a, b, c = randn((BATCH, M, K), (BATCH, K, N), (N,))
    with on():
        d = torch.addbmm(c, a, b, alpha=3)
    same(d, gemm(torch.cat(list(a), 1), torch.cat(list(b)), c, alpha=3))


def test_out_dtype(gemm, same):
    a, b = (x.detach() for x in randn((M, K), (K, N), dtype=torch.bfloat16))
    with on():
        d = torch.mm(a, b, torch.float32)
    same(d, gemm(a, b, dtype=torch.float32))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(K,), (M, K), (BATCH, M, K)])
def test_linear_rounds_once_in_any_layout(shape, dtype, grad_mode, gemm, same):
    layer = torch.nn.Linear(K, N, dtype=dtype)
    x = torch.randn(shape[::-1]).to(dtype).permute(*reversed(range(len(shape))))
    with on(), grad_mode():
        d, unbiased = layer(x), F.linear(x, layer.weight)
        out = F.linear(x, layer.weight.data, layer.bias.data, out=torch.empty(0, dtype=dtype))
    same(d, gemm(x, layer.weight.T, layer.bias))
    same(unbiased, gemm(x, layer.weight.T))
    same(out, d)


def test_einsum_and_tensordot(grad_mode, gemm, same):
    a, b = randn((BATCH, M, K), (BATCH, N, K))
    with on(), grad_mode():
        batched = torch.einsum("bmk,bnk->bmn", a, b)
        summed = [torch.einsum("bmk,bnk->mn", a, b), torch.tensordot(a, b, ([0, 2], [0, 2]))]
    same(batched, gemm(a, b.mT))
    for d in summed:
        same(d, gemm(torch.cat(list(a), 1), torch.cat(list(b), 1).T))


def test_autocast_chooses_the_unit_and_the_type(gemm, same):
    layer, x = torch.nn.Linear(K, N), torch.randn(M, K)
    with mmalab.torch.on("h100"), torch.autocast("cpu", torch.bfloat16):
        d = layer(x)
    same(d, gemm(x.bfloat16(), layer.weight.bfloat16().T, layer.bias.bfloat16()))


@pytest.mark.parametrize(
    "make",
    [
        lambda: lambda x: torch.einsum("bmk,bnk->bmn", x, x),
        lambda: lambda x: torch.linalg.multi_dot([x[0], x[1].T, x[2]]),
        lambda: torch.nn.GRU(K, N),
        lambda: torch.nn.LSTM(K, N),
    ],
)
def test_autocast_reaches_the_parts_of_an_operation(make, grad_mode):
    function, x = make(), torch.randn(BATCH, M, K)
    with grad_mode(), torch.autocast("cpu", torch.bfloat16), mmalab.torch.on("h100") as report:
        d = function(x)[0]
    assert {row.unit for row in report.rows} == {"h100 wgmma bf16 -> fp32"}
    assert d.dtype == (torch.float32 if isinstance(function, torch.nn.GRU) else torch.bfloat16)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    ("function", "batch"),
    [
        (lambda a, b, c: torch.mm(a, b), ()),
        (lambda a, b, c: torch.addmm(c, a, b), ()),
        (lambda a, b, c: c.clone().addmm_(a, b), ()),
        (lambda a, b, c: F.linear(a, b.T, c[0]), ()),
        (lambda a, b, c: torch.bmm(a, b), (BATCH,)),
        (lambda a, b, c: torch.baddbmm(c, a, b), (BATCH,)),
        (lambda a, b, c: c.clone().baddbmm_(a, b), (BATCH,)),
        (lambda a, b, c: a @ b, (2, BATCH)),
        (lambda a, b, c: torch.einsum("bmk,bkn->bmn", a, b), (BATCH,)),
    ],
)
def test_gradients(function, batch, dtype, gemm, same):
    a, b, c, g = randn(*((*batch, 40, 40) for _ in range(4)), dtype=dtype)
    with on():
        function(a, b, c).backward(g)
    same(a.grad, gemm(g, b.mT))
    same(b.grad, gemm(a.mT, g))


def test_gradients_of_vectors(gemm, same):
    """Those that sum nothing are elementwise products in PyTorch, on a GPU too."""
    a, x, g = randn((K, N), (N,), (K,))
    with on():
        torch.dot(torch.mv(a, x), g).backward()
    same(x.grad, gemm(a.T, g))
    same(a.grad, torch.outer(g, x))
    same(g.grad, gemm(a, x))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_attention(dtype, grad_mode, gemm, same):
    q, k, v, g = randn(*[(2, BATCH, 20, 24)] * 4, dtype=dtype)
    with on(), grad_mode():
        d = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        if d.requires_grad:
            d.backward(g)
    scores = gemm(q, k.mT, dtype=torch.float32).requires_grad_()
    masked = scores * (1 / math.sqrt(24)) + torch.full((20, 20), -math.inf).triu(1)
    weights = masked.softmax(-1).to(dtype)
    same(d, gemm(weights, v))
    if d.requires_grad:
        weights.backward(gemm(g, v.mT))
        same(v.grad, gemm(weights.mT, g))
        same(q.grad, gemm(scores.grad.to(dtype), k))
        same(k.grad, gemm(q.mT, scores.grad.to(dtype)).mT)


@pytest.mark.parametrize(
    "options",
    [
        {"scale": 0.7},
        {"is_causal": True},
        {"attn_mask": torch.arange(24).reshape(4, 6) > 8},  # no key at all in the first row
        {"attn_mask": torch.arange(6.0, dtype=torch.float64).reshape(1, 6)},
        {"dropout_p": 0.5},
        {"enable_gqa": True},
    ],
    ids=lambda options: next(iter(options)),
)
def test_attention_means_what_pytorch_means(options):
    heads = 2 if "enable_gqa" in options else 4
    tensors = randn((2, 4, 4, 8), (2, heads, 6, 8), (2, heads, 6, 5), dtype=torch.float64)

    def run():
        torch.manual_seed(1)
        d = F.scaled_dot_product_attention(*tensors, **options)
        return d, *torch.autograd.grad(d.square().sum(), tensors)

    with on(inputs="fp64"):
        results = run()
    torch.testing.assert_close(results, run(), rtol=1e-12, atol=1e-12)


def test_each_expert_is_a_product(gemm, same):
    x, w, g = randn((9, K), (3, K, N), (9, N))
    with on():
        d = F.grouped_mm(x, w, offs=torch.tensor([4, 4, 9], dtype=torch.int32))
        d.backward(g)
    for expert, rows in (0, slice(4)), (2, slice(4, 9)):
        same(d[rows], gemm(x[rows], w[expert]))
        same(x.grad[rows], gemm(g[rows], w[expert].T))
        same(w.grad[expert], gemm(x[rows].T, g[rows]))
    assert not w.grad[1].any()


@pytest.mark.parametrize("batches", [((), ()), ((3,), ()), ((), (3,)), ((3,), (3,))])
def test_groups_mean_what_pytorch_means(batches):
    a, b = (torch.randint(-4, 5, (*batch, 16, 16)).float() for batch in batches)
    ends = None if all(batches) else torch.tensor([4, 12, 16], dtype=torch.int32)
    with on():
        d = F.grouped_mm(a, b, offs=ends)
    assert torch.equal(d, F.grouped_mm(a, b, offs=ends))


def test_int_mm_goes_to_the_integer_unit(grad_mode, gemm, same):
    a, b = (torch.randint(-128, 128, shape, dtype=torch.int8) for shape in [(M, K), (K, N)])
    with on() as report, grad_mode():
        d = torch._int_mm(a, b)
    same(d, gemm(a, b, dtype=torch.int32, inputs="int8"))
    assert "int8 -> int32" in report.rows[0].unit
    narrow = mmalab.unit("h100", "int8").replace(acc="int16")
    with mmalab.torch.on(narrow), grad_mode():
        assert not torch.equal(torch._int_mm(a, b, out=d.clone()), d)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float8_e4m3fn])
@pytest.mark.parametrize("kernel", [None, "torch-rowwise"])
@pytest.mark.parametrize("shapes", [[(), ()], [(M, 1), (1, N)]], ids=["tensor", "row"])
def test_scaled_mm(shapes, kernel, dtype, grad_mode, gemm, same):
    a, b = torch.randn(M, 256).to(torch.float8_e5m2), torch.randn(N, 256).to(torch.float8_e4m3fn).T
    sa, sb = map(torch.rand, shapes)
    bias = torch.randn(N).bfloat16()
    with on(inputs="e4m3", kernel=kernel), grad_mode():
        d = torch._scaled_mm(a, b, sa, sb, bias, out_dtype=dtype, use_fast_accum=True)
        recipe = F.ScalingType.RowWise if sa.ndim else F.ScalingType.TensorWise
        same(F.scaled_mm(a, b, sa, recipe, sb, recipe, None, None, bias, dtype, (1, 0), True), d)
    options = {"inputs": ("e5m2", "e4m3"), "factor_a": sa, "factor_b": sb, "kernel": kernel}
    same(d, gemm(a, b, bias, dtype, **options))


@pytest.mark.parametrize("heights", [(1, 1), (1, 128), (128, 1)])
def test_scaled_mm_with_factors_by_block(heights, gemm, same):
    """The CPU has no such kernel, but PyTorch's meta device checks these layouts."""
    a, b = (torch.randn(rows, 512).to(torch.float8_e4m3fn) for rows in (128, 256))
    fa, fb = (torch.rand(len(x) // height, 4) for x, height in zip((a, b), heights, strict=True))

    def stored(factors, height, device):
        if height == 1:
            return factors.T.contiguous().T.to(device), F.ScalingType.BlockWise1x128
        return factors.T.to(device), F.ScalingType.BlockWise128x128

    def run(device):
        scaling = *stored(fa, heights[0], device), *stored(fb, heights[1], device)
        return F.scaled_mm(a.to(device), b.T.to(device), *scaling)

    run("meta")
    with on(inputs="e4m3", kernel="deepgemm"):
        d = run("cpu")
    options = {"inputs": "e4m3", "kernel": "deepgemm", "factor_a": fa, "factor_b": fb.T}
    same(d, gemm(a, b.T, dtype=torch.bfloat16, **options))


def test_scaled_mm_says_that_it_leaves_promotion_to_the_schedule():
    a, one = torch.ones(16, 256).to(torch.float8_e4m3fn), torch.ones(())
    with on(), pytest.warns(UserWarning, match="use_fast_accum=False.*cublas-fp8"):
        torch._scaled_mm(a, a.T, one, one)


@pytest.mark.parametrize(
    ("element", "scale", "scale_type"),
    [("e4m3", "ue8m0/32", torch.float8_e8m0fnu), ("e2m1", "ue4m3/16", torch.float8_e4m3fn)],
)
def test_scaled_mm_with_block_scales(element, scale, scale_type, gemm, same):
    a, b = (mmalab.quantise(torch.randn(128, 128), element, scale) for _ in "ab")

    def stored(x):
        codes, scales = torch.from_numpy(x.elements.codes), torch.from_numpy(x.scales.codes)
        tiles = scales.reshape(4, 32, -1, 4).permute(2, 1, 0, 3).flatten().view(scale_type)
        if element == "e4m3":
            return codes.view(torch.float8_e4m3fn), tiles
        return (codes[:, ::2] | codes[:, 1::2] << 4).view(torch.float4_e2m1fn_x2), tiles

    (x, sx), (w, sw) = stored(a), stored(b)
    with on("b200", errors=True) as report:
        d = torch._scaled_mm(x, w.T, sx, sw, out_dtype=torch.float32)
    options = {"inputs": element, "scale": scale, "scale_a": a.scales, "scale_b": b.scales.T}
    same(d, gemm(a.elements, b.elements.T, dtype=torch.float32, arch="b200", **options))
    (row,) = report.rows
    assert row.shapes == {(1, 128, 128, 128): 1}
    assert row.error < 1e-6

    recipes, scales = [F.ScalingType.BlockWise1x32], ([sx], [sw])
    if element == "e2m1":
        recipes = [F.ScalingType.BlockWise1x16, F.ScalingType.TensorWise]
        scales = [sx, torch.tensor(a.factor)], [sw, torch.tensor(b.factor)]
    swizzles = [F.SwizzleType.SWIZZLE_32_4_4] * 2
    with on("b200"):
        d = F.scaled_mm(x, w.T, scales[0], recipes, scales[1], recipes, *swizzles)
    same(d, gemm(a, b.T, dtype=torch.bfloat16, arch="b200", inputs=None))


def test_empty_products(same):
    c = torch.randn(M, N)
    with on():
        same(torch.addmm(c, torch.ones(M, 0), torch.ones(0, N), beta=2), 2 * c)
        assert F.linear(torch.ones(0, K), torch.ones(N, K)).shape == (0, N)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: torch.mm(x, x),
        lambda x: torch.mm(x[None], x.T),
        lambda x: torch.mm(x, x.T.double()),
        lambda x: torch.bmm(x[None], x.T.expand(2, -1, -1)),
        lambda x: torch.addmm(x, x, x.T),
        lambda x: x[0, :2].addmm_(x, x.T),
        lambda x: torch.mm(x, x.T, out=x.double()),
        lambda x: torch.dot(x, x),
        lambda x: F.conv1d(x[None], x[None, :1]),
        lambda x: F.conv1d(x[None, :, :2], x[None]),
        lambda x: F.scaled_dot_product_attention(x, x.double(), x),
    ],
)
def test_mistakes_get_pytorchs_message(mistake):
    with pytest.raises(RuntimeError) as outside:
        mistake(torch.ones(2, 3))
    with pytest.raises(RuntimeError) as inside, on():
        mistake(torch.ones(2, 3))
    assert str(inside.value) == str(outside.value)

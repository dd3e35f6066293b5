"""Designs, schedules, recipes, rules and seeds."""

from collections import OrderedDict

import pytest
import torch
from torch import nn

import mmalab
import mmalab.torch

OPTIONS = [
    {"arch": "v100", "inputs": "fp16"},
    {"arch": "a100", "inputs": "tf32", "input_rounding": "rna", "kernel": "cutlass2"},
    {"arch": "a100", "kernel": "cublas-sgemm"},
    {"arch": "a100", "inputs": "fp16", "acc": "fp16"},
    {"arch": "a100", "inputs": "bf16", "kernel": "cutlass2-serial", "split_k": 3},
    {"arch": "h100", "inputs": "bf16", "kernel": "unfused-bias", "out": "bf16"},
    {"arch": "h100", "inputs": "bf16", "schedule": "c_order=first,out=e5m2"},
    {"arch": "h100", "inputs": "e4m3", "promote": 32, "knobs": {"extra_bits": -12}},
    {"arch": "h100", "quantise": "fp8-torchao-row", "kernel": "torch-rowwise"},
    {"arch": "h100", "quantise": ("fp8-deepgemm-1x128", "fp8-deepgemm-128x128")},
    {"arch": "h100", "inputs": "bf16", "schedule": "C-order=first"},
    {"arch": "b200", "quantise": "nvfp4-te"},
    {"arch": "b200", "inputs": "e4m3", "scale": "ue8m0/32"},
    {"arch": "rdna3", "inputs": "bf16"},
    {"arch": "b200", "inputs": "nvfp4"},
    {"arch": mmalab.unit("h100", "e4m3").replace(a="binary8p4se", b="e5m2")},
]


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: str(list(options.values())))
def test_gemms_options_hold_forward_and_backward(options, same):
    layer, x, g = nn.Linear(256, 64), torch.randn(32, 256, requires_grad=True), torch.randn(32, 64)
    with mmalab.torch.on(**options):
        d = layer(x)
        d.backward(g)
    usual = {} if "schedule" in options else {"c_order": "last", "out": "fp32"}

    def gemm(*operands):
        return torch.from_numpy(mmalab.gemm(*operands, reports=[], **usual | options)).float()

    same(d, gemm(x, layer.weight.T, layer.bias))
    same(x.grad, gemm(g, layer.weight))
    same(layer.weight.grad, gemm(g.T, x))


def test_none_is_the_default(gemm, same):
    a, c = torch.randn(8, 64), torch.randn(8, 8)
    with mmalab.torch.on("h100", inputs="bf16", c_order=None, schedule=None, out=None):
        d = torch.addmm(c, a, a.T)
    same(d, gemm(a, a.T, c))


def test_recipes_in_a_list_serve_two_weights_in_a_later_block(gemm, same):
    a, b = (nn.Parameter(torch.randn(16, 16)) for _ in "ab")
    recipes = "fp8-vllm-row", "fp8-vllm-tensor"
    for _ in range(2):
        with mmalab.torch.on("h100", quantise=list(recipes)):
            d = a @ b
        same(d, gemm(a, b, inputs=None, quantise=recipes))


def test_a_design_file(tmp_path, gemm, same):
    unit, path = mmalab.unit("h100", "bf16", extra_bits=-9), tmp_path / "mine.toml"
    path.write_text(unit.toml())
    a = torch.randn(8, 40)
    with mmalab.torch.on(path, inputs="bf16"):
        d = a @ a.T
    same(d, gemm(a, a.T, arch=unit, inputs=None))


def test_a_unit_that_does_not_take_the_tensors_type_is_named():
    a = torch.ones(2, 2).bfloat16()
    with mmalab.torch.on("v100"), pytest.warns(mmalab.ConversionWarning, match="v100 mma fp16"):
        a @ a


def model():
    inner = nn.Sequential(OrderedDict(up=nn.Linear(40, 40), down=nn.Linear(40, 40)))
    return nn.Sequential(OrderedDict(first=nn.Linear(40, 40), mlp=inner, head=nn.Linear(40, 40)))


def test_the_first_rule_that_matches_holds_in_both_passes(gemm, same):
    net, x = model(), torch.randn(3, 40, requires_grad=True)
    rules = {"*.down": {"arch": "v100", "inputs": "fp16"}, "mlp": {"inputs": "e4m3"}, "head": None}
    with mmalab.torch.on("h100", inputs="bf16", promote=32, rules=rules, strict=True) as report:
        d = net(x)
        d.sum().backward()
    steps = [
        (net.first, {"promote": 32}),
        (net.mlp.up, {"inputs": "e4m3", "promote": 32}),
        (net.mlp.down, {"arch": "v100", "inputs": "fp16"}),
    ]
    y, g = x, torch.ones(3, 40) @ net.head.weight
    for layer, options in steps:
        y = gemm(y, layer.weight.T, layer.bias, **options)
    for layer, options in reversed(steps):
        g = gemm(g, layer.weight, **options)
    same(d, net.head(y))
    same(x.grad, g)
    assert report.exempt == {("head", "addmm"): 1, ("head", "mm"): 2}


def test_an_exempt_module_keeps_pytorchs_own_attention(grad_mode, same):
    net, x = nn.MultiheadAttention(8, 2, dtype=torch.bfloat16), torch.randn(5, 2, 8).bfloat16()
    with mmalab.torch.on("h100", rules={"*": None}, strict=True), grad_mode():
        d, _ = net(x, x, x, need_weights=False)
    same(d, net(x, x, x, need_weights=False)[0])


def test_a_rule_that_matches_nothing_warns():
    warning = pytest.warns(
        UserWarning, match=r"rules \['haed'\]; modules had names such as 'first'"
    )
    with warning, mmalab.torch.on("h100", rules={"haed": None, "mlp": None}):
        model()(torch.ones(40))


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"arch": "h1000"}, mmalab.Error, "h1000"),
        ({"arch": "h100", "input": "bf16"}, TypeError, "'input'"),
        ({"arch": "h100", "alpha": 2}, TypeError, "'alpha'"),
        ({"arch": "h100", "input_seed": 2}, TypeError, "seed="),
        ({"arch": "h100", "rules": {"mlp": "e4m3"}}, TypeError, "'mlp' must be a dict"),
        ({"arch": "a100", "rules": {"mlp": {"inputs": "e4m3"}}}, mmalab.Error, "rule 'mlp'.*e4m3"),
    ],
)
def test_bad_options_fail_before_the_block(options, kind, message):
    with pytest.raises(kind, match=message), mmalab.torch.on(**options):
        pytest.fail("the block ran")


def test_an_error_names_the_module():
    with (
        pytest.raises(mmalab.Error, match="addmm in first: "),
        mmalab.torch.on("h100", inputs="bf16", input_rounding="exact"),
    ):
        model()(torch.ones(40))


@pytest.mark.parametrize(
    "options",
    [
        {"arch": "h100", "inputs": "bf16", "input_rounding": "sra"},
        {"arch": "b200", "quantise": "nvfp4", "input_rounding": "SRB"},
        {"arch": "h100", "inputs": "bf16", "knobs": {"rounding": "sra"}},
        {"arch": mmalab.unit("h100", "bf16", rounding="src", seed=1)},
        {"arch": "rdna3", "inputs": "fp16", "knobs": {"total.rounding": "sra"}},
    ],
)
def test_stochastic_rounding_draws_new_bits_and_a_seed_repeats_them(options):
    layer, x = nn.Linear(64, 32), torch.ones(4, 64)  # x is exact, so the weight must be redrawn
    layer.weight.data *= torch.rand(32, 64) ** 8
    state = torch.get_rng_state()

    def run(seed=None):
        with mmalab.torch.on(seed=seed, **options) as report:
            return report.seed, torch.stack([layer(x), layer(x)])

    seed, results = run()
    assert not torch.equal(*results)
    assert torch.equal(run(seed)[1], results)
    assert not torch.equal(run()[1], results)
    assert torch.equal(torch.get_rng_state(), state)

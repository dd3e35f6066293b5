"""Small random models: no product escapes, and each has its module's name."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch import nn
from torch.nn.attention.flex_attention import flex_attention
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import flop_registry

import mmalab.torch
from mmalab.torch._operations import may_hold_a_product

BATCH, TOKENS, WIDTH, HIDDEN = 2, 5, 8, 12
LINEAR, ATTENTION = BATCH * TOKENS * WIDTH, 2 * BATCH * TOKENS * TOKENS * WIDTH
SELF_ATTENTION = 4 * WIDTH * LINEAR + ATTENTION
ENCODER = SELF_ATTENTION + 2 * HIDDEN * LINEAR
RECURRENT = BATCH * TOKENS * HIDDEN * (WIDTH + HIDDEN)
PADDING = torch.arange(TOKENS) >= torch.tensor([[TOKENS], [3]])


def encoder_layer():
    return nn.TransformerEncoderLayer(WIDTH, 2, HIDDEN, batch_first=True)


def attention():
    return nn.MultiheadAttention(WIDTH, 2, batch_first=True)


# How to make it and call it, and its multiplications, counted from its definition.
MODELS = {
    "attention": (attention, lambda m, x: m(x, x, x)[0], SELF_ATTENTION),
    "no-weights": (attention, lambda m, x: m(x, x, x, need_weights=False)[0], SELF_ATTENTION),
    "encoder-layer": (encoder_layer, lambda m, x: m(x), ENCODER),
    "padded-encoder": (
        lambda: nn.TransformerEncoder(encoder_layer(), 2),
        lambda m, x: m(x, src_key_padding_mask=PADDING)[:, :3],
        2 * ENCODER,
    ),
    "lstm": (lambda: nn.LSTM(WIDTH, HIDDEN), lambda m, x: m(x)[0], 4 * RECURRENT),
    "packed": (
        lambda: nn.LSTM(WIDTH, HIDDEN),
        lambda m, x: m(nn.utils.rnn.pack_sequence(list(x)))[0].data,
        4 * RECURRENT,
    ),
    "gru": (lambda: nn.GRU(WIDTH, HIDDEN), lambda m, x: m(x)[0], 3 * RECURRENT),
    "rnn": (lambda: nn.RNN(WIDTH, HIDDEN), lambda m, x: m(x)[0], RECURRENT),
    "cell": (lambda: nn.LSTMCell(WIDTH, HIDDEN), lambda m, x: m(x.flatten(0, 1))[0], 4 * RECURRENT),
}


def multiplications(report, backward=False):
    rows = [row for row in report.rows if row.backward == backward]
    return sum(b * m * n * k * calls for row in rows for (b, m, n, k), calls in row.shapes.items())


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
@pytest.mark.parametrize("name", MODELS)
def test_no_fused_path_hides_a_product(name, grad_mode):
    make, call, expected = MODELS[name]
    model, x = make().eval(), torch.randn(BATCH, TOKENS, WIDTH, requires_grad=True)
    with grad_mode():
        with mmalab.torch.on("h100", instr="ffma", strict=True) as report:
            d = call(model, x)
            if d.requires_grad:
                d.sum().backward()
        torch.testing.assert_close(d, call(model, x))
    assert multiplications(report) == expected
    if d.requires_grad:  # two products for each, less that of a first state, which is constant
        assert expected < multiplications(report, backward=True) <= 2 * expected


def test_an_lstm_has_gemms_bits(grad_mode, gemm, same):
    lstm, x = nn.LSTM(40, HIDDEN), torch.randn(TOKENS, BATCH, 40)
    with mmalab.torch.on("h100", inputs="bf16"), grad_mode():
        d, _ = lstm(x)
    h = c = torch.zeros(BATCH, HIDDEN)
    for step, result in zip(x, d, strict=True):
        gates = gemm(h, lstm.weight_hh_l0.T, lstm.bias_hh_l0)
        i, f, g, o = (gates + gemm(step, lstm.weight_ih_l0.T, lstm.bias_ih_l0)).chunk(4, 1)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        h = o.sigmoid() * c.tanh()
        same(result, h)


def test_an_encoder_layer_has_gemms_bits(grad_mode, gemm, same):
    layer, x = encoder_layer().eval(), torch.randn(BATCH, TOKENS, WIDTH)
    with mmalab.torch.on("h100", inputs="bf16"), grad_mode():
        d = layer(x)

    def linear(module, x):
        return gemm(x, module.weight.T, module.bias)

    mixed = gemm(x, layer.self_attn.in_proj_weight.T, layer.self_attn.in_proj_bias)
    q, k, v = (part.unflatten(2, (2, 4)).transpose(1, 2) for part in mixed.chunk(3, -1))
    heads = gemm((gemm(q, k.mT) / 2).softmax(-1), v).transpose(1, 2).flatten(2)
    x = layer.norm1(x + linear(layer.self_attn.out_proj, heads))
    same(d, layer.norm2(x + linear(layer.linear2, linear(layer.linear1, x).relu())))


def test_every_operation_whose_flops_pytorch_counts_is_seen():
    overloads = [p.default for p in flop_registry if isinstance(p, torch._ops.OpOverloadPacket)]
    assert len(overloads) > 10
    assert [each for each in overloads if not may_hold_a_product(each)] == []


@torch.library.custom_op("mmalab_tests::opaque", mutates_args=())
def opaque(x: torch.Tensor) -> torch.Tensor:
    return x @ x


UNMODELLED = {
    "mm-integers": lambda x: x.long() @ x.long(),
    "mm-complex": lambda x: x.cfloat() @ x.cfloat(),
    "mm-sparse": lambda x: torch.mm(x.to_sparse(), x),
    "_trilinear": lambda x: nn.functional.bilinear(x, x, x[None]),
    "_cdist_forward": lambda x: torch.cdist(x, x),
    "_linalg_solve_ex": lambda x: torch.linalg.solve(x, x),
    "linalg_matrix_exp": torch.matrix_exp,
    "conv_tbc": lambda x: torch.conv_tbc(x[None], x[None], x[0]),
    "to_mkldnn": lambda x: x.to_mkldnn().to_dense(),
    "flex_attention": lambda x: flex_attention(*[x[None, None]] * 3),
    "mmalab_tests::opaque": opaque,
}


@pytest.mark.filterwarnings("ignore:flex_attention called without")
@pytest.mark.parametrize("name", UNMODELLED)
def test_an_unmodelled_product_is_reported_or_refused(name, grad_mode):
    function, operation, x = UNMODELLED[name], name.partition("-")[0], torch.randn(4, 4) * 3
    warning = pytest.warns(mmalab.torch.UnmodelledWarning, match=operation)
    with warning as caught, mmalab.torch.on("h100") as report, grad_mode():
        d = function(x)
    assert caught[-1].filename == __file__
    assert torch.equal(d, function(x))
    assert report.unmodelled == {("", operation): 1}
    assert f"not modelled: {operation}, 1 call" in str(report)
    refusal = pytest.raises(mmalab.Error, match=f"{operation} is not modelled")
    with refusal, mmalab.torch.on("h100", strict=True), grad_mode():
        function(x)


def test_other_operations_are_untouched(grad_mode, same):
    layers = (
        nn.GELU(),
        nn.BatchNorm2d(3),
        nn.Upsample(5, mode="bilinear"),
        nn.LayerNorm(5),
        nn.SiLU(),
    )
    model, x = nn.Sequential(*layers).eval(), torch.randn(2, 3, 4, 4)
    with mmalab.torch.on("h100", strict=True) as report, grad_mode():
        d = model(x)
        assert d.resolve_conj().tolist() and str(d)
    same(d, model(x))
    assert not report.rows


@pytest.mark.filterwarnings("ignore::mmalab.torch.UnmodelledWarning")
@pytest.mark.parametrize("function", [torch.fft.hfft, torch.linalg.pinv])
def test_an_operation_that_conjugates_lazily_is_untouched(function, grad_mode, same):
    x = torch.randn(4, 4, dtype=torch.cfloat)
    with mmalab.torch.on("h100"), grad_mode():
        d = function(x)
    same(d, function(x))


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
def test_attention_on_jagged_tensors_is_reported(same):
    parts = [torch.randn(3, 2, 4), torch.randn(2, 2, 4)]
    x = torch.nested.nested_tensor(parts, layout=torch.jagged).transpose(1, 2)
    with pytest.warns(mmalab.torch.UnmodelledWarning), mmalab.torch.on("h100"):
        d = nn.functional.scaled_dot_product_attention(x, x, x)
    same(d.values(), nn.functional.scaled_dot_product_attention(x, x, x).values())


def names(report):
    return [(row.module, row.backward, row.calls) for row in report.rows]


def test_a_backward_product_has_its_modules_name_even_in_a_later_block():
    model = nn.Sequential(nn.Linear(4, 4), nn.Sequential(nn.ReLU(), nn.Linear(4, 4)))
    with mmalab.torch.on("h100") as forward:
        loss = (model(torch.ones(2, 4)) @ torch.ones(4, 1)).sum()
    with mmalab.torch.on("h100") as backward:
        loss.backward()
    assert names(forward) == [("0", False, 1), ("1.1", False, 1), ("", False, 1)]
    assert names(backward) == [("", True, 1), ("1.1", True, 2), ("0", True, 1)]


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing(reentrant):
    model, x = nn.Sequential(nn.Linear(4, 4), nn.Tanh()), torch.ones(2, 4, requires_grad=True)
    with mmalab.torch.on("h100") as report:
        checkpoint(model, x, use_reentrant=reentrant).sum().backward()
    assert names(report) == [("0", False, 2), ("0", True, 2)]


def test_model_names_the_parts_that_are_called_alone():
    model = nn.ModuleDict({"head": nn.Linear(4, 4)})
    for options, name in ({}, "Linear"), ({"model": model}, "head"):
        with mmalab.torch.on("h100", **options) as report:
            model["head"](torch.ones(4))
        assert names(report) == [(name, False, 1)]


def test_a_compiled_model_runs_on_the_unit(gemm, same):
    layer, x = nn.Linear(40, 4), torch.randn(3, 40)
    compiled = torch.compile(lambda x: layer(x), backend="aot_eager", fullgraph=True)
    compiled(x)
    with mmalab.torch.on("h100", inputs="bf16"):
        d = compiled(x)
    same(d, gemm(x, layer.weight.T, layer.bias))


def test_the_innermost_block_holds_and_other_threads_are_left_alone(gemm, same):
    layer, x, elsewhere = nn.Linear(40, 4), torch.randn(3, 40), []
    with mmalab.torch.on("h100", inputs="bf16") as outer:
        with mmalab.torch.on("v100", inputs="fp16", errors=True):
            inner = layer(x)
        thread = threading.Thread(target=lambda: elsewhere.append(layer(x)))
        thread.start()
        thread.join()
        after = layer(x)
    same(inner, gemm(x, layer.weight.T, layer.bias, arch="v100", inputs="fp16"))
    same(after, gemm(x, layer.weight.T, layer.bias))
    same(elsewhere[0], layer(x))
    assert names(outer) == [("Linear", False, 1)]


def test_blocks_come_and_go_while_other_threads_run_the_same_model(same):
    model = nn.Sequential(encoder_layer(), nn.LSTM(WIDTH, HIDDEN)).eval()
    x = torch.randn(BATCH, TOKENS, WIDTH)

    def run(inputs):
        if inputs is None:
            return model[0](x)
        with mmalab.torch.on("h100", inputs=inputs, strict=True):
            return model(x)[0]

    jobs = ["bf16", None, "fp16", None, "tf32", "e4m3", None, "e5m2"]
    expected, interval = list(map(run, jobs)), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(3) as pool:
            for result, wanted in zip(pool.map(run, 8 * jobs), 8 * expected, strict=True):
                same(result, wanted)
    finally:
        sys.setswitchinterval(interval)
    assert torch.backends.mha.get_fastpath_enabled() and torch.backends.mkldnn.enabled


def test_an_exception_leaves_pytorch_as_it_was():
    with pytest.raises(RuntimeError), mmalab.torch.on("h100"):
        nn.LSTM(4, 4)(torch.ones(1, 5))
    assert torch.backends.mha.get_fastpath_enabled() and torch.backends.mkldnn.enabled
    assert not nn.modules.module._global_forward_pre_hooks

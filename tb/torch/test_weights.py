"""Weights are prepared once, and again when they change."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch import nn
from torch.testing._internal.distributed import fake_pg

import mmalab
import mmalab.torch


def on(inputs="bf16"):
    return mmalab.torch.on("h100", inputs=inputs)


@pytest.fixture
def preparations(monkeypatch):
    """A weak reference to each result of mmalab.prepare()."""
    made, prepare = [], mmalab.prepare

    def counted(*arguments, **options):
        result = prepare(*arguments, **options)
        made.append(weakref.ref(result))
        return result

    monkeypatch.setattr(mmalab, "prepare", counted)
    return made


USES = {
    "linear": lambda w, x: nn.functional.linear(x, w),
    "transposed": lambda w, x: x.transpose(0, 1) @ w.T,
    "left": lambda w, x: w @ x[0].T,
    "slice": lambda w, x: x @ w[:, :3],
    "einsum": lambda w, x: torch.einsum("bmk,nk->bmn", x, w),
    "convolution": lambda w, x: nn.functional.conv1d(x, w.view(8, 4, 2)),
    "deconvolution": lambda w, x: nn.functional.conv_transpose1d(x, w.view(4, 8, 2)),
}


@pytest.mark.parametrize("use", USES)
def test_once_for_all_calls_and_blocks(use, grad_mode, preparations, same):
    with grad_mode():
        weight, x = nn.Parameter(torch.randn(8, 8)), torch.randn(2, 4, 8)
        for _ in range(2):
            with on():
                results = [USES[use](weight, x) for _ in range(2)]
        assert len(preparations) == 1
        with on():
            unprepared = USES[use](weight.detach().clone(), x)
    assert len(preparations) == 1
    same(results[1], unprepared)


def step(layer, **options):
    layer.weight.grad = torch.ones_like(layer.weight)
    torch.optim.Adam(layer.parameters(), lr=0.1, **options).step()


def in_another_thread(layer):
    with ThreadPoolExecutor() as pool:
        pool.submit(nn.init.normal_, layer.weight).result()


CHANGES = {
    "thread": in_another_thread,
    "optimiser": step,
    "foreach": lambda layer: step(layer, foreach=True),
    "fused": lambda layer: step(layer, fused=True),
    "one-element": lambda layer: layer.weight.data[3, 5].add_(1),
    "out": lambda layer: torch.mm(torch.ones(8, 8), layer.weight.data, out=layer.weight.data),
    "new-data": lambda layer: setattr(layer.weight, "data", torch.randn(8, 8)),
    "same-bytes": lambda layer: setattr(layer.weight, "data", layer.weight.data.T),
    "numpy": lambda layer: layer.weight.detach().numpy().__imul__(2),
    "state": lambda layer: layer.load_state_dict(nn.Linear(8, 8).state_dict()),
}


@pytest.mark.parametrize("inside", [True, False], ids=["inside", "between"])
@pytest.mark.parametrize("change", CHANGES)
def test_again_after_a_change(change, inside, gemm, same):
    layer, x = nn.Linear(8, 8), torch.randn(3, 8)
    with on():
        before = layer(x)
        if inside:
            CHANGES[change](layer)
            after = layer(x)
    if not inside:
        CHANGES[change](layer)
        with on():
            after = layer(x)
    assert not torch.equal(after, before)
    same(after, gemm(x, layer.weight.T, layer.bias))


def test_a_write_through_an_older_alias_is_seen(gemm, same):
    with torch.inference_mode():
        layer, x = nn.Linear(8, 8), torch.randn(3, 8)
        alias = layer.weight.data[2]
        with on():
            layer(x)
            alias.neg_()
            d = layer(x)
        same(d, gemm(x, layer.weight.T, layer.bias))


def test_a_collective_that_does_not_declare_its_write_is_seen(gemm, same):
    """PyTorch's fake backend has no network, and its gather copies the input to each output."""
    layer, x, theirs = nn.Linear(8, 8), torch.randn(3, 8), torch.randn(8, 8)
    alias = layer.weight.data
    torch.distributed.init_process_group("fake", rank=0, world_size=1, store=fake_pg.FakeStore())
    with on():
        layer(x)
        torch.distributed.all_gather([alias], theirs)
        d = layer(x)
    torch.distributed.destroy_process_group()
    same(d, gemm(x, theirs.T, layer.bias))


def test_each_unit_has_its_own_form_and_few_are_kept(preparations, gemm, same):
    layer, x = nn.Linear(8, 8), torch.randn(3, 8)
    for inputs in "bf16", "fp16", "tf32", "e4m3", "e5m2", "e4m3":
        with on(inputs):
            d = layer(x)
        same(d, gemm(x, layer.weight.T, layer.bias, inputs=inputs))
    assert [form() is not None for form in preparations] == [False, True, True, True, True]
    del layer, d
    gc.collect()
    assert not any(form() for form in preparations)

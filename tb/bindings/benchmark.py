"""What the Python package costs, as ratios to NumPy and PyTorch in the same run.

    PYTHONPATH=build/python python tb/bindings/benchmark.py [GROUP...]

Every side has one thread, and each time is the least CPU time of several rounds that take turns.
"""

import os

# Before the libraries start their threads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["MKL_NUM_THREADS"] = "1"

import argparse
import importlib.util
import platform
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import mmalab

Work = Callable[[], object]

BF16: dict[str, Any] = {"arch": "h100", "inputs": "bf16", "input_rounding": "rne"}


def normal(*shape: int) -> NDArray[np.float32]:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def seconds(*works: Work, rounds: int = 7, calls: int = 1) -> list[float]:
    """Of one call of each. The first round also packs what is prepared."""
    least = [float("inf")] * len(works)
    for _ in range(rounds):
        for index, work in enumerate(works):
            start = time.process_time()
            for _ in range(calls):
                work()
            least[index] = min(least[index], (time.process_time() - start) / calls)
    return least


def show(name: str, figure: float, target: float | None, detail: str = "") -> None:
    print(f"{name:<58}{figure:>8.2f}{target or '':>8}  {detail}".rstrip(), flush=True)


def compare(name: str, target: float | None, ours: Work, theirs: Work, **counts: int) -> None:
    own, other = seconds(ours, theirs, **counts)
    show(name, own / other, target, f"{own * 1e3:.3g} ms over {other * 1e3:.3g} ms")


def prepared() -> None:
    x, rows = normal(1, 4096), normal(4096, 4096)
    for layout, w in ("K x N", rows), ("N x K", rows.T):
        ours = partial(mmalab.gemm, x, mmalab.prepare(w, **BF16), threads=1, **BF16)
        compare(
            f"M = 1, prepared {layout} weights, over NumPy's fp32",
            4,
            ours,
            partial(np.matmul, x, w),
        )


def conversions() -> None:
    if importlib.util.find_spec("torch") is None:
        print("conversions: skipped, since PyTorch is not installed")
        return
    torch = importlib.import_module("torch")
    # The first stays in the caches, and the second's result is fresh memory at each call.
    for side, calls in (512, 20), (4096, 1):
        x = normal(side, side)
        cast = torch.from_numpy(x).to
        for name, target, ours, dtype in (
            ("fp32 to bf16", 4, partial(mmalab.convert, x, "bf16"), torch.bfloat16),
            ("fp32 to e4m3", 4, partial(mmalab.convert, x, "e4m3"), torch.float8_e4m3fn),
            ("NVFP4", 20, partial(mmalab.quantise, x, "nvfp4"), torch.bfloat16),
        ):
            compare(
                f"{name}, {side} x {side}, over .to({dtype})".replace("torch.", ""),
                target,
                ours,
                partial(cast, dtype),
                calls=calls,
            )


def calls() -> None:
    a, b = normal(4, 16).astype(np.float16), normal(16, 4).astype(np.float16)
    unit = mmalab.unit("h100")
    *times, numpy = seconds(
        lambda: mmalab.gemm(a, b, arch="h100"),
        lambda: mmalab.gemm(a, b, arch=unit),
        lambda: a @ b,
        rounds=200,
        calls=30,
    )
    for arch, each in zip(("a name", "a Unit"), times, strict=True):
        show(
            f"a call of 4 x 16 x 4 with {arch}, in microseconds",
            each * 1e6,
            30,
            f"NumPy's takes {numpy * 1e6:.2g}",
        )
    x, w = normal(128, 768), normal(768, 768)
    gemm = partial(mmalab.gemm, threads=1, **BF16)
    compare(
        "(128, 1, K) @ W over (128, K) @ W", 1.2, partial(gemm, x[:, None], w), partial(gemm, x, w)
    )


def emulation() -> None:
    x, w = normal(1, 512), normal(512, 512)
    for name, function in (
        ("3xTF32", partial(mmalab.multiword, arch="h100", inputs="tf32", threads=1)),
        ("Ozaki, 8 moduli", partial(mmalab.ozaki, moduli=8, threads=1)),
    ):
        ours = partial(function, x, mmalab.prepare(w))
        compare(
            f"{name}, M = 1, prepared over plain weights",
            None,
            ours,
            partial(function, x, w),
            rounds=3,
        )


def model() -> None:
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        print("model: skipped, since it needs PyTorch and transformers")
        return
    torch, transformers = map(importlib.import_module, ("torch", "transformers"))
    gpt2 = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").eval()
    prompt = torch.from_numpy(np.random.default_rng(0).integers(50257, size=(1, 128)))
    on_unit = partial(mmalab.torch.on, "h100", inputs="bf16", strict=True)

    def new_tokens(count: int) -> None:
        for _ in range(count):
            gpt2(prompt[:, :1], cache)
            cache.crop(-1)

    # Each call has a block of its own, and so also checks that no weight has changed.
    with torch.inference_mode():
        cache = gpt2(prompt).past_key_values
        for name, target, work in (
            ("128 tokens", 8, partial(gpt2, prompt)),
            ("a new token, 16 in a block", 6, partial(new_tokens, 16)),
            ("a new token, alone in a block", 6, partial(new_tokens, 1)),
        ):
            compare(f"distilgpt2 over fp32: {name}", target, on_unit()(work), work, rounds=4)


GROUPS = {group.__name__: group for group in (model, prepared, conversions, calls, emulation)}


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.machine()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    chosen = parser.parse_args().groups or list(GROUPS)
    if unknown := set(chosen) - GROUPS.keys():
        parser.error(f"there is no group {min(unknown)!r}")
    print(f"{processor()}, one thread\n{'':<58}{'figure':>8}{'target':>8}")
    for name in chosen:
        GROUPS[name]()


if __name__ == "__main__":
    main()

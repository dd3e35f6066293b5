#!/usr/bin/env python3
"""Compares mmalab with the mmasim package, used as a black box, on hard vectors.

mmasim needs PyTorch, so it has an environment of its own. docs/gpus.md has the set-up and the
differences. Exit status: 0 all equal, 1 a difference was found, 2 bad usage.
"""

import argparse
import importlib
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PTX_NAMES = {"fp16": "f16", "fp32": "f32", "fp64": "f64"}
# The magnitude of infinity, by the number of hex digits in d.
INFINITY = {4: 0x7C00, 8: 0x7F80_0000, 16: 0x7FF0 << 48}
# A difference is put down to the first of these knobs that makes mmalab give mmasim's result.
SUSPECTS = ["signed_zero=true", "exponent_floor=-139", "exponent_floor=none", "overflow=sat-none"]


@dataclass(frozen=True)
class Case:
    """One unit, as mmalab's options and as mmasim's class, architecture and instruction."""

    options: str
    kind: str
    arch: str
    name: str


def nvidia_cases() -> list[Case]:
    cases = []

    def add(gpu: str, arch: str, instr: str, k: int, inputs: str, acc: str) -> None:
        a, b = (PTX_NAMES.get(name, name) for name in (inputs.split(",") * 2)[:2])
        d = PTX_NAMES[acc]
        family = {8: "tf32", 16: "f16"}.get(k, "f8f6f4")
        kind, name = {
            "mma": ("MMA", f"m{8 if k == 4 else 16}n8k{k}.{d}.{a}.{b}.{d}"),
            "wgmma": ("WGMMA", f"m64n8k{k}.{d}.{a}.{b}"),
            "tcgen05": ("TCGen05MMA", f"m64n8k{k}.kind::{family}.{d}.{a}.{b}"),
        }[instr]
        options = f"--arch {gpu} --instr {instr} --in {inputs} --acc {acc}"
        cases.append(Case(options, kind, arch, name))

    for acc in ("fp32", "fp16"):
        add("v100", "Volta", "mma", 4, "fp16", acc)
        add("t4", "Turing", "mma", 8, "fp16", acc)
    for gpu, arch, instr in [
        ("a100", "Ampere", "mma"),
        ("ada", "Ada Lovelace", "mma"),
        ("h100", "Hopper", "mma"),
        ("h100", "Hopper", "wgmma"),
        ("b200", "Blackwell", "tcgen05"),
        ("rtx5090", "RTX Blackwell", "mma"),
    ]:
        add(gpu, arch, instr, 16, "fp16", "fp32")
        add(gpu, arch, instr, 16, "fp16", "fp16")
        add(gpu, arch, instr, 16, "bf16", "fp32")
        add(gpu, arch, instr, 8, "tf32", "fp32")
        if gpu == "ada" or instr != "mma":
            for acc in ("fp32", "fp16"):
                add(gpu, arch, instr, 32, "e4m3,e5m2", acc)
            add(gpu, arch, instr, 32, "e5m2", "fp32")
    add("a100", "Ampere", "mma", 4, "fp64", "fp64")
    for inputs, scale, shape in [
        ("e4m3", "ue8m0/32", "k32.kind::mxf8f6f4.block32"),
        ("e2m1", "ue8m0/32", "k64.kind::mxf4.block32"),
        ("e2m1", "ue4m3/16", "k64.kind::mxf4nvf4.block16"),
    ]:
        name = f"m128n8{shape}.f32.{inputs}.{inputs}.{scale[:5]}"
        options = f"--arch b200 --in {inputs} --acc fp32 --scale {scale}"
        cases.append(Case(options, "TCGen05MMABlockScale", "Blackwell", name))
    return cases


def amd_cases() -> list[Case]:
    return [
        Case(f"--arch {gpu} --instr {instr} --in {inputs}", "MFMA", arch, name)
        for gpu, arch, instr, inputs, name in [
            ("mi100", "CDNA1", "mfma", "fp16", "f32_32x32x8f16"),
            ("mi100", "CDNA1", "mfma", "bf16", "f32_32x32x4bf16"),
            ("mi100", "CDNA1", "mfma", "fp32", "f32_16x16x4f32"),
            ("mi250", "CDNA2", "mfma", "fp16", "f32_32x32x8f16"),
            ("mi250", "CDNA2", "mfma", "bf16", "f32_32x32x8bf16_1k"),
            ("mi250", "CDNA2", "mfma-legacy", "bf16", "f32_32x32x4bf16"),
            ("mi300x", "CDNA3", "mfma", "fp16", "f32_32x32x8_f16"),
            ("mi300x", "CDNA3", "mfma", "bf16", "f32_32x32x8_bf16"),
            ("mi300x", "CDNA3", "mfma", "tf32", "f32_32x32x4_xf32"),
            ("mi300x", "CDNA3", "mfma", "e4m3fnuz,e5m2fnuz", "f32_32x32x16_fp8_bf8"),
            ("mi300x", "CDNA3", "mfma", "e5m2fnuz", "f32_32x32x16_bf8_bf8"),
        ]
    ]


class BlackBox:
    """One of mmasim's instructions, on the rows of a .vec file."""

    def __init__(self, case: Case) -> None:
        self.torch = importlib.import_module("torch")
        module = importlib.import_module("mmasim.amd" if case.kind == "MFMA" else "mmasim.nv_ptx")
        self.operation = getattr(module, case.kind)(case.arch, case.name)
        self.depth: int = self.operation.k

    def tensor(self, rows: list[list[str]], field: int, dtype: Any) -> Any:
        size = dtype.itemsize
        words = (word for row in rows for word in row[field].split())
        data = bytearray(b"".join(int(word, 16).to_bytes(size, sys.byteorder) for word in words))
        return self.torch.frombuffer(data, dtype=dtype).reshape(len(rows), -1)

    def results(self, rows: list[list[str]]) -> list[str]:
        operation = self.operation
        a = self.tensor(rows, 0, operation.a_type)
        b = self.tensor(rows, 1, operation.b_type)
        if getattr(operation, "packing", 1) == 2:
            a, b = (codes[:, 0::2] | codes[:, 1::2] << 4 for codes in (a, b))
        c = self.tensor(rows, 2, operation.c_type)[:, 0]
        scales = [self.tensor(rows, field, operation.s_type) for field in range(4, len(rows[0]))]
        d = operation.dpa(a, b, c, *scales).to(operation.d_type).contiguous()
        raw = d.view(self.torch.uint8).reshape(len(rows), -1).tolist()
        return [f"{int.from_bytes(bytes(word), sys.byteorder):0{2 * len(word)}x}" for word in raw]


def kind_of_difference(ours: str, theirs: str) -> str:
    def kind_of(code: str) -> str:
        magnitude = int(code, 16) % (1 << (4 * len(code) - 1))
        infinity = INFINITY[len(code)]
        if magnitude >= infinity:
            return "infinity" if magnitude == infinity else "NaN"
        return "finite" if magnitude else "zero"

    mine, other = kind_of(ours), kind_of(theirs)
    if mine != other and {mine, other} != {"zero", "finite"}:
        return f"{mine} here, {other} there"
    same_kind = {"NaN": "bits of a NaN", "zero": "sign of zero", "infinity": "sign of infinity"}
    return same_kind.get(mine, "value") if mine == other else "value"


def rows_of(text: str) -> list[list[str]]:
    lines = (line.split("#")[0] for line in text.splitlines() if not line.startswith("@"))
    return [[field.strip() for field in line.split("|")] for line in lines if line.strip()]


def with_infinite_addends(stimulus: str) -> str:
    """Gives every 20th row an infinite c, which `gen` seldom puts beside large products."""
    lines = stimulus.splitlines()
    for index in [i for i, line in enumerate(lines) if "|" in line][::20]:
        fields = lines[index].split("|")
        fields[2] = f" {INFINITY[len(fields[2].strip())]:x} "
        lines[index] = "|".join(fields)
    return "\n".join(lines) + "\n"


def compare(case: Case, arguments: argparse.Namespace) -> tuple[Counter[str], str]:
    """Returns the count of each kind of difference, and those rows with mmasim's d as a set."""

    def mmalab(words: str, stdin: str = "", check: bool = True) -> str:
        command = [arguments.mmalab, *words.split()]
        run = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
        if check and run.returncode != 0:
            raise OSError(run.stderr.strip())
        return run.stdout

    box = BlackBox(case)
    amount = f"--depth {box.depth} --count {arguments.count} --seed {arguments.seed}"
    stimulus = with_infinite_addends(mmalab(f"gen {case.options} --kind hard {amount}"))
    vectors = mmalab("eval", stimulus)
    rows = rows_of(vectors)
    # A knob that the unit's wiring lacks is refused, and gives no rows.
    variants = {knob: rows_of(mmalab(f"eval --set {knob}", stimulus, False)) for knob in SUSPECTS}

    kinds: Counter[str] = Counter()
    lines = [line for line in vectors.splitlines() if line.startswith("@")]
    for index, (row, theirs) in enumerate(zip(rows, box.results(rows), strict=True)):
        if row[3] == theirs:
            continue
        causes = [knob for knob, other in variants.items() if other and other[index][3] == theirs]
        kind = f"as with {causes[0]}" if causes else kind_of_difference(row[3], theirs)
        kinds[kind] += 1
        lines.append(" | ".join([*row[:3], theirs, *row[4:]]) + f"  # {kind}; mmalab {row[3]}")
    return kinds, "\n".join(lines) + "\n" if kinds else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mmalab", default=str(ROOT / "build/mmalab"), help="the program")
    parser.add_argument("--count", type=int, default=2000, help="vectors for each unit")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="only the units whose options hold this text")
    parser.add_argument("-o", "--output", type=Path, help="a .vec file for the rows that differ")
    arguments = parser.parse_args()
    cases = [case for case in nvidia_cases() + amd_cases() if arguments.only in case.options]
    if not cases:
        parser.error(f"no unit's options hold {arguments.only!r}")

    totals: Counter[str] = Counter()
    sets = ["# d is the result of the mmasim package.\n"]
    try:
        for case in cases:
            kinds, text = compare(case, arguments)
            totals += kinds
            sets.append(text)
            found = "; ".join(f"{count} {kind}" for kind, count in kinds.most_common())
            print(f"{case.options:<58} {found or 'equal'}", flush=True)
        if arguments.output:
            arguments.output.write_text("".join(sets))
    except (ImportError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error} (see docs/gpus.md)\n")
    print(f"\n{totals.total()} of {len(cases) * arguments.count} differ, on {len(cases)} units")
    for kind, count in totals.most_common():
        print(f"{count:8} {kind}")
    return 1 if totals else 0


if __name__ == "__main__":
    sys.exit(main())

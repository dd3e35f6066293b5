"""Prints the table of docs/rtl.md. Usage: python3 tb/rtl/cost_table.py build/mmalab"""

import json
import subprocess
import sys

HEADINGS = "| Unit | Wiring | N | Cells | Transistors | Each product | Depth |"

UNITS = [
    "v100 --in fp16 --acc fp32",
    "a100 --in fp16 --acc fp32",
    "h100 --in fp16 --acc fp32",
    "mi100 --in fp16 --acc fp32",
    "mi250 --in fp16 --acc fp32",
    "mi300x --in fp16 --acc fp32",
    "h100 --in bf16 --acc fp32",
    "h100 --in tf32 --acc fp32",
    "mi300x --in fp32 --acc fp32",
    "h100 --in fp64 --acc fp64",
    "ada --in e4m3 --acc fp32",
    "h100 --in e4m3 --acc fp32",
    "b200 --in e4m3 --acc fp32",
    "mi350x --in e4m3 --acc fp32",
    "b200 --in e2m1 --acc fp32 --scale ue4m3/16",
    "h100 --in int8 --acc int32",
    "p3109-dot --in binary8p4se --scale none",
    "p3109-dot --in binary8p4se --scale none --set n_fma=8",
    "kulisch --in e4m3",
]


def row(program, unit):
    def report(command):
        words = [program, command, "--arch", *unit.split(), "--json"]
        return json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)

    cost, knobs = report("cost"), report("show")["knobs"]
    lanes = int(knobs["n_fma"])
    each = round(cost["transistors"] / lanes)
    figures = (lanes, cost["cells"], cost["transistors"], each, cost["depth"])
    return "| " + " | ".join([f"`{unit}`", knobs["wiring"], *(f"{n:,}" for n in figures)]) + " |"


if __name__ == "__main__":
    print(HEADINGS)
    print("|---" * 2 + "|--:" * 5 + "|")
    for words in UNITS:
        print(row(sys.argv[1], words), flush=True)

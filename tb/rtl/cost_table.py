"""Prints the table of docs/cost.md. Usage: python3 tb/rtl/cost_table.py build/mmalab"""

import json
import subprocess
import sys

HEADINGS = (
    "| Operands | Accumulator | GPUs | Wiring | N | Cells | Transistors | Each product | Depth |"
)


def report(*words):
    command = [sys.argv[1], *words, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def unmixed_units():
    """Each built-in unit whose a and b have one format. The first that fits a request serves it."""
    units = {}
    for design in report("list")["designs"]:
        for unit in design["units"]:
            for inputs in (a for a, b in unit["operands"] if a == b):
                for scale in unit["scales"]:
                    request = (design["name"], unit["instr"], inputs, unit["acc"], scale)
                    units.setdefault(request, (design["name"], unit, inputs, scale))
    return units.values()


def main():
    gpus_of_row = {}
    for arch, unit, inputs, scale in unmixed_units():
        words = ["--arch", arch, "--instr", unit["instr"], "--in", inputs, "--acc", unit["acc"]]
        cost = report("cost", *words, "--scale", scale)
        operands = inputs if scale == "none" else f"{inputs} x {scale}"
        each = round(cost["transistors"] / unit["n_fma"])
        figures = (unit["n_fma"], cost["cells"], cost["transistors"], each, cost["depth"])
        gpus_of_row.setdefault((operands, unit["acc"], unit["wiring"], figures), {})[arch] = None

    print(HEADINGS)
    print("|---" * 4 + "|--:" * 5 + "|")
    for row in sorted(gpus_of_row, key=lambda row: (row[:2], row[3])):
        operands, acc, wiring, figures = row
        cells = [operands, acc, ", ".join(gpus_of_row[row]), wiring, *(f"{n:,}" for n in figures)]
        print("| " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()

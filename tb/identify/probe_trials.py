"""Measures `probe` and `gen` on known designs. docs/identify.md and docs/vectors.md quote it.

probe_trials.py builtin           probe every distinct built-in unit without scales, blind
probe_trials.py random [FIRST N]  probe N seeded random designs, blind
probe_trials.py coverage [PATH]   one-knob changes that 2,000 generated vectors, or PATH, catch
"""

import itertools
import json
import os
import random
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MMALAB = os.environ.get("MMALAB", str(ROOT / "build/mmalab"))
ROUNDINGS = ["rz", "rne", "rna", "ru", "rd", "rto"]
WIRINGS = ["fused", "split", "grouped", "exact", "pairwise", "scaled4", "fused", "grouped"]
WIRINGS += ["split", "integer"]
# Tune the search on other seeds than the hundred from here on.
HELD_OUT_SEED = 9000
# A change counts as observable if one of this many hard vectors shows it.
SEARCH = 20_000
NOT_KNOBS = {"instr", "inputs", "a", "b", "scale", "evidence", "source", "unconfirmed"}
NOT_KNOBS.add("on_request")


def mmalab(*arguments, stdin=None, statuses=(0,)):
    result = subprocess.run(
        [MMALAB, *map(str, arguments)], input=stdin, capture_output=True, text=True, check=False
    )
    assert result.returncode in statuses, result.stdout + result.stderr
    return result


def listed(value):
    return value if isinstance(value, list) else [value]


def builtin_units():
    """(name, knobs) for each built-in unit whose formats and knobs no earlier one has."""
    seen = []
    for file in sorted((ROOT / "datapaths").glob("*.toml")):
        design = tomllib.loads(file.read_text())
        offered = []
        for table in design["unit"]:
            knobs = {k: v for k, v in (design.get("all", {}) | table).items() if k not in NOT_KNOBS}
            if isinstance(knobs.get("k"), dict):  # not of the first instruction
                del knobs["k"]
            if knobs["wiring"] == "integer":
                knobs.pop("nan", None)
            if "inputs" in table:
                operands = [(name, name) for name in listed(table["inputs"])]
            else:
                operands = itertools.product(listed(table["a"]), listed(table["b"]))
            for (a, b), scale in itertools.product(operands, listed(table.get("scale", "none"))):
                unit = {"a": a, "b": b} | ({} if scale == "none" else {"scale": scale}) | knobs
                # The first table that offers an instruction's formats hides the later ones.
                offer = (table["instr"], a, b, scale, knobs["acc"])
                is_hidden = offer in offered
                offered.append(offer)
                if not is_hidden and unit not in seen:
                    seen.append(unit)
                    yield f"{file.stem} {listed(table['instr'])[0]}", unit


def random_unit(seed):
    """Any wiring; N to 32; F from 10 to 35; and each other knob away from its default at times."""
    rng = random.Random(seed)
    wiring = WIRINGS[seed % len(WIRINGS)]
    lanes = rng.randint(2 if wiring == "split" else 1, 32)
    unit = {"wiring": wiring, "n_fma": lanes}

    def sometimes(chance, **choices):
        for knob, values in choices.items():
            if rng.random() < chance:
                unit[knob] = rng.choice(values)

    if wiring == "integer":
        unit |= {name: rng.choice(["int8", "uint8"]) for name in "ab"}
        return unit | {"acc": "int32", "saturate": rng.random() < 0.8}
    formats = ["fp16"] * 3 + ["bf16"] * 2 + ["tf32", "e4m3", "e5m2", "e4m3,e5m2", "e3m2"]
    a, _, b = rng.choice(formats).partition(",")
    narrow = a not in ("bf16", "tf32") and rng.random() < 0.3
    unit |= {"a": a, "b": b or a, "acc": "fp16" if narrow else "fp32"}
    unit["rounding"] = rng.choice(ROUNDINGS)
    sometimes(0.25, flush_inputs=[True], flush_products=[True], flush_outputs=[True])
    sometimes(0.25, signed_zero=[True], nan=["all-ones", "negative-quiet"])
    sometimes(0.15, overflow=["sat-none", "sat-finite", "sat-propagate"])
    sometimes(0.1, keep=range(6, 10) if narrow else range(10, 23))
    if wiring != "pairwise":
        sometimes(0.2, product_overflow=[True])
    if wiring not in ("pairwise", "grouped") and rng.random() < 0.4:
        unit |= {"c_place": "after", "c_rounding": rng.choice(["same", *ROUNDINGS])}
    elif wiring == "split":
        unit["c_place"] = "with"
    if wiring in ("exact", "pairwise"):
        return unit

    unit["fraction_bits"] = rng.randint(10, 35)
    unit["align_rounding"] = rng.choice(["rz", "rz", "rd", "rne"])
    sometimes(0.4, normalise_products=[True])
    sometimes(0.15, sticky=[True])
    sometimes(0.6, exponent_floor=range(-140, -120) if a in ("bf16", "tf32") else range(-30, -5))
    if wiring == "scaled4":
        block = rng.choice([8, 16, 32])
        scale = f"{rng.choice(['ue4m3', 'ue8m0'])}/{block}"
        lanes = rng.choice([8, 16, 32])
        group = rng.choice([size for size in (2, 4, 8, 16) if size <= min(block, lanes)])
        unit |= {"a": "e2m1", "b": "e2m1", "scale": scale, "n_fma": lanes, "group_lanes": group}
    if wiring in ("split", "grouped"):
        groups = rng.randint(2 if wiring == "split" else 1, min(4, lanes))
        unit |= {"groups": groups, "group_lanes": rng.randint(1, lanes // groups)}
    if wiring == "split" and a in ("bf16", "tf32"):
        unit["via"] = rng.choice(["tf32", "fp32"])
    if wiring == "grouped":
        sometimes(0.3, merge_bits=range(18, 31), sum_bits=range(26, 37), c_bits=range(20, 31))
        sometimes(0.3, c_drop=range(22, 30), normalise_bits=range(26, 36))
        sometimes(0.3, merge_rounding=["rz", "rne"])
    return unit


def write_design(path, unit):
    def toml(value):
        if not isinstance(value, dict):
            return json.dumps(value)
        return "{ " + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + " }"

    lines = [f"{knob} = {toml(value)}" for knob, value in unit.items()]
    path.write_text("\n".join(["version = 1", "[[unit]]", *lines, ""]))
    return path


def format_options(unit):
    scale = ["--scale", unit["scale"]] if "scale" in unit else []
    return ["--in", f"{unit['a']},{unit['b']}", "--acc", unit["acc"], *scale]


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Trial:
    outcome: str  # "recovered", "no fit" or "wrong fit"
    seconds: float  # of CPU, the device's included


def probe_blind(unit, folder, *options, fresh=100_000):
    hidden = write_design(folder / "hidden.toml", unit)
    found = folder / "found.toml"
    device = shlex.join([MMALAB, "eval", "--arch", str(hidden)])
    start = children_seconds()
    result = mmalab(
        "probe", "--device", device, *format_options(unit), "-o", found, *options, statuses=(0, 1)
    )
    seconds = children_seconds() - start
    if result.returncode != 0:
        return Trial("no fit", seconds)
    # Half of these hard vectors are aimed at each design. Probing never used this seed.
    check = mmalab("diff", hidden, found, "--count", fresh, "--seed", 987654321, statuses=(0, 1))
    return Trial("wrong fit" if check.returncode else "recovered", seconds)


def probe_all(units):
    """Prints a line for each unit and a summary, and returns the count of each outcome."""
    trials = []
    for name, unit in units:
        with tempfile.TemporaryDirectory() as folder:
            trial = probe_blind(unit, Path(folder))
        trials.append(trial)
        knobs = " ".join(f"{knob}={value}" for knob, value in unit.items())
        print(f"{trial.outcome:10} {trial.seconds:5.1f} s  {name}: {knobs}", flush=True)
    outcomes = Counter(trial.outcome for trial in trials)
    seconds = [trial.seconds for trial in trials]
    print(f"{dict(outcomes)}; CPU seconds: median {statistics.median(seconds):.1f}", end="")
    print(f", most {max(seconds):.1f}")
    return outcomes


def unscaled_float_units():
    units = builtin_units()
    return [(name, u) for name, u in units if "scale" not in u and u["wiring"] != "integer"]


def random_units(first, count):
    return [(f"seed {seed}", random_unit(seed)) for seed in range(first, first + count)]


def generated_coverage(units, search=SEARCH):
    """The `coverage --json` entries for 2,000 generated vectors of each unit."""
    with tempfile.TemporaryDirectory() as folder:
        for name, unit in units:
            design = write_design(Path(folder) / f"{name.replace(' ', '-')}.toml", unit)
            vectors = mmalab("gen", "--arch", design, "--count", 2000, "--seed", 1).stdout
            report = mmalab(
                "coverage", "-", "--json", "--search", search, stdin=vectors, statuses=(0, 1)
            )
            yield from json.loads(report.stdout)["units"]


def print_coverage(entries):
    """Prints the docs' table, and returns how many observable changes were missed."""
    table = {}
    for entry in entries:
        for change in entry["changes"]:
            table.setdefault(change["change"], []).append(change)
            if change["verdict"] == "missed":
                print(f"missed: {entry['unit']}: {change['knob']}={change['value']}")
    print(f"{len(entries)} units\n| Change | Observable | Caught | Fewest vectors |")
    missed = 0
    for name, changes in table.items():
        counts = [change["caught_by"] for change in changes if change["caught_by"]]
        observable = sum(change["verdict"] != "no effect found" for change in changes)
        print(f"| {name} | {observable} | {len(counts)} | {min(counts, default='-')} |")
        missed += observable - len(counts)
    return missed


def main(what="", *arguments):
    if what == "builtin":
        return set(probe_all(unscaled_float_units())) != {"recovered"}
    if what == "random":
        first, count = map(int, arguments or (HELD_OUT_SEED, 100))
        outcomes = probe_all(random_units(first, count))
        return outcomes["wrong fit"] > 0 or outcomes["recovered"] < 0.98 * count
    if what == "coverage" and arguments:
        report = mmalab("coverage", *arguments, "--json", "--search", SEARCH, statuses=(0, 1))
        return print_coverage(json.loads(report.stdout)["units"]) > 0
    if what == "coverage":
        return print_coverage(list(generated_coverage(builtin_units()))) > 0
    return __doc__


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

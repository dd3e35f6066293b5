"""What a release shows to scripts, as lines of text. A later release may only add lines.

`python surface.py PROGRAM` writes the lists in 0.1.0/, from it and the importable package.
"""

import dataclasses
import inspect
import json
import re
import shlex
import subprocess
import sys
import typing
from collections.abc import Iterator
from pathlib import Path

RELEASE = Path(__file__).resolve().parent / "0.1.0"
TINY = "--arch h100 --in e4m3 --acc fp16 --set n_fma=1"
# They run in 0.1.0/files.
JSON_COMMANDS = [
    "list",
    "list h100",
    "show b200 --in e2m1 --scale ue4m3/16",
    "replay h100.vec --engine ref",
    "replay h100.vec --engine ref --arch a100",
    "convert 0.1 1000 --to e4m3",
    "convert 0x3f801000 --from fp32 --to tf32 --rounding all",
    "verify a.csv b.csv --claimed d.npy --arch h100 --in fp16",
    "verify a.csv b.csv --claimed d.npy --arch v100 --in fp16 --sample 3",
    "verify a.csv b.csv --claimed d.npy --in fp16",
    "coverage h100.vec --search 100",
    "probe --from v100.vec --in fp16 --acc fp32",
    "probe --device 'MMALAB eval --arch v100' --in fp16 --acc fp32 --check 4000",
    f"cost {TINY}",
    f"prove {TINY} --only encode",
]


def output_of(program: str, *arguments: str) -> str:
    result = subprocess.run(
        [program, *arguments], cwd=RELEASE / "files", capture_output=True, text=True, check=False
    )
    assert result.returncode in (0, 1), result.stderr
    return result.stdout


def flags(program: str) -> Iterator[str]:
    """Each flag, whether it takes a value, and the values that its help lists."""
    overview = output_of(program, "--help")
    for command in ["", *re.findall(r"^  ([a-z]+)  ", overview.split("Examples:")[0], re.M)]:
        text = output_of(program, *command.split(), "--help").split("Examples:")[0]
        text = re.sub(r"^  (-\w)( \S+)?, ", r"  \1,", text, flags=re.M)  # as argparse has it
        for names, value in re.findall(r"^  (-\S+)(?: (?!Excludes:|Needs:)(\S+))?", text, re.M):
            choices = value.split("=")[0].split("|") if re.match(r"[a-z].*\|", value) else []
            for name in names.split(","):
                for rest in ["VALUE" if value else "", *choices]:
                    yield " ".join(f"mmalab {command} {name} {rest}".split())


def keys_in(value: object, path: str = "") -> Iterator[str]:
    """The path to every key."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from keys_in(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys_in(inner, f"{path}[]")


def json_keys(program: str, command: str) -> Iterator[str]:
    arguments = shlex.split(command.replace("MMALAB", program))
    return keys_in(json.loads(output_of(program, *arguments, "--json")))


def parameters(name: str, function: typing.Any) -> Iterator[str]:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return  # compiled
    for place, each in enumerate(signature.parameters.values()):
        if each.kind == each.VAR_KEYWORD:
            yield f"{name}(**)"
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name}({each.name} at {place})"
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name}({each.name}=)"
        if each.default is not each.empty:
            yield f"{name}({each.name} optional)"


def python_names() -> Iterator[str]:
    import mmalab.study

    for module in (mmalab, mmalab.study):
        for short in module.__all__:
            name, thing = f"{module.__name__}.{short}", getattr(module, short)
            yield name
            if typing.is_typeddict(thing):
                yield from (f"{name}[{key}]" for key in thing.__annotations__)
                continue
            yield from parameters(name, thing)
            if not inspect.isclass(thing):
                continue
            yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:-1])
            if dataclasses.is_dataclass(thing):
                yield from (f"{name}.{field.name}" for field in dataclasses.fields(thing))
            for member in dir(thing):
                if not member.startswith("_") and not any(
                    hasattr(b, member) for b in (tuple, Exception)
                ):
                    yield f"{name}.{member}"
                    yield from parameters(f"{name}.{member}", getattr(thing, member))


if __name__ == "__main__":
    program = sys.argv[1]
    for file, lines in (("flags.txt", flags(program)), ("python.txt", python_names())):
        (RELEASE / file).write_text("".join(f"{line}\n" for line in dict.fromkeys(lines)))
    keys = {command: sorted(set(json_keys(program, command))) for command in JSON_COMMANDS}
    (RELEASE / "json_keys.json").write_text(json.dumps(keys, indent=0) + "\n")

"""The arguments of `mmalab study`, which the program passes on as they are."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

import mmalab

_MOST_THREADS = 1024
_EXAMPLES = """Examples:
  mmalab study studies/hopper-promotion.toml -o out
      Then open out/report.html
  mmalab study big.toml -o out --shard 3/8
      One task of a job array
  mmalab study big.toml -o out --merge
      When all eight are done"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise mmalab.Error(f"{message} (see `mmalab study --help`)")


class _Once(argparse.Action):
    def __call__(self, parser: Any, options: Any, value: Any, flag: str | None = None) -> None:
        if getattr(options, self.dest) is not None:
            parser.error(f"{flag} is given twice")
        setattr(options, self.dest, value)


def _threads(text: str) -> int:
    if not text.removeprefix("+").isdecimal() or int(text) > _MOST_THREADS:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a whole number from 0 to {_MOST_THREADS}"
        )
    return int(text)


def _parser() -> _Parser:
    parser = _Parser(
        "mmalab study",
        usage="%(prog)s [OPTIONS] FILE.toml",
        description="Sweep designs and workloads into tables, plots and a report",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    add = parser.add_argument
    add("file", metavar="FILE.toml", nargs="?", help="The study; see docs/studies.md")
    add(
        "-o",
        "--output",
        metavar="DIR",
        action=_Once,
        help="Folder for the results; a study in it resumes",
    )
    add(
        "--threads",
        metavar="N",
        type=_threads,
        action=_Once,
        help="0 for every core; it changes no number",
    )
    add("--dry-run", action="store_true", help="Check the file and count its points")
    step = parser.add_mutually_exclusive_group().add_argument
    step("--shard", metavar="I/N", action=_Once, help="Compute only share I of N, counting from 1")
    step("--merge", action="store_true", help="Join the shards in DIR, and write the report")
    step(
        "--redraw", action="store_true", help="Write the report again, with changed words or plots"
    )
    add(
        "--from",
        metavar="DIR",
        dest="shards",
        nargs="+",
        action="append",
        default=[],
        help="Take the shards from these folders instead",
    )
    add("--program", metavar="MMALAB", help="The program that gives cost; by default this one")
    return parser


def parse_arguments() -> argparse.Namespace:
    """Raises Error for bad usage."""
    parser = _parser()
    options = parser.parse_args()
    if options.file is None:  # as in `--from DIR FILE.toml`
        options.file = next((words.pop() for words in options.shards if len(words) > 1), None)
    if options.file is None:
        parser.error("FILE.toml is required")
    if not options.output and not options.dry_run:
        parser.error("-o DIR is required, except with --dry-run")
    if options.dry_run and (options.merge or options.redraw):
        parser.error("--dry-run goes with neither --merge nor --redraw")
    if options.shards and not options.merge:
        parser.error("--from needs --merge")
    options.output = options.output and Path(options.output)
    options.shards = [folder for words in options.shards for folder in words]
    return options

"""What `mmalab study` runs. `python -m mmalab.study` takes the same arguments."""

import argparse
import importlib.util
import os
import signal
import sys
from pathlib import Path

import mmalab

from .progress import ProgressBar
from .runner import load, merge, redraw, run
from .store import parse_shard, shard_folder

_BAD_INPUT = 2


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "mmalab study", description="Run a study; see docs/studies.md."
    )
    parser.add_argument("file", metavar="FILE.toml")
    parser.add_argument("-o", "--output", metavar="DIR", type=Path)
    parser.add_argument("--threads", metavar="N", type=int, default=0)
    parser.add_argument("--dry-run", action="store_true")
    step = parser.add_mutually_exclusive_group()
    step.add_argument("--shard", metavar="I/N")
    step.add_argument("--merge", action="store_true")
    step.add_argument("--redraw", action="store_true")
    parser.add_argument(
        "--from", metavar="DIR", dest="shards", nargs="+", action="extend", default=[]
    )
    parser.add_argument("--program", metavar="MMALAB", help="the program that gives cost")
    options = parser.parse_args()
    if options.output is None and not options.dry_run:
        parser.error("-o DIR is required, except with --dry-run")
    if options.dry_run and (options.merge or options.redraw):
        parser.error("--dry-run goes with neither --merge nor --redraw")
    if options.shards and not options.merge:
        parser.error("--from needs --merge")
    return options


def _note(text: object) -> None:
    print(f"mmalab: {text}", file=sys.stderr)


def _print(text: object) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        # Python would try again at exit, and print a second complaint.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise mmalab.Error(f"standard output: cannot write: {error.strerror}") from None


def _study(options: argparse.Namespace) -> None:
    shard = None if options.shard is None else parse_shard(options.shard)
    plan = load(options.file)
    for skipped in plan.skipped:
        _note(f"skipped, for there is no such unit: {skipped}")
    if options.dry_run:
        _print(plan.summary(shard))
        return
    if not shard and not importlib.util.find_spec("matplotlib"):
        raise mmalab.Error(f"the plots need Matplotlib: {sys.executable} -m pip install matplotlib")
    if options.merge:
        merge(plan, options.output, options.shards)
    elif options.redraw:
        redraw(plan, options.output)
    else:
        bar, has_begun = ProgressBar(), False

        def progress(done: int, total: int) -> None:
            nonlocal has_begun
            if done and not has_begun:
                _note(f"resuming: {done:,} of {total:,} points are finished")
            has_begun = True
            bar(done, total)

        try:
            run(
                plan,
                options.output,
                threads=options.threads,
                shard=options.shard,
                program=options.program,
                progress=progress,
            )
        finally:
            bar.clear()
    _print(shard_folder(options.output, shard) if shard else options.output / "report.html")


def main() -> int:
    options = _parse()
    try:
        _study(options)
    except (mmalab.Error, OSError) as error:
        _note(error)
        return _BAD_INPUT
    except MemoryError:
        _note("there is not enough memory; lower trials, rows or columns")
        return _BAD_INPUT
    except KeyboardInterrupt:
        _note("interrupted; the same command resumes, and keeps every finished point")
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main())

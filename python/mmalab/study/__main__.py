"""What `mmalab study` runs. `python -m mmalab.study` takes the same arguments."""

import argparse
import importlib.util
import os
import signal
import sys

import mmalab

from .arguments import parse_arguments
from .progress import ProgressBar
from .results import Document, versions_note
from .runner import load, merge, redraw, run
from .store import parse_shard, shard_folder

_BAD_INPUT = 2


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
    whole: Document | None
    if options.merge:
        whole = merge(plan, options.output, options.shards)
    elif options.redraw:
        whole = redraw(plan, options.output)
    else:
        bar, has_begun = ProgressBar(), False

        def progress(done: int, total: int) -> None:
            nonlocal has_begun
            if done and not has_begun:
                _note(f"resuming: {done:,} of {total:,} points are finished")
            has_begun = True
            bar(done, total)

        try:
            whole = run(
                plan,
                options.output,
                threads=options.threads,
                shard=options.shard,
                program=options.program,
                progress=progress,
            )
        finally:
            bar.clear()
    if whole and (note := versions_note(whole)):
        _note(note)
    _print(shard_folder(options.output, shard) if shard else options.output / "report.html")


def main() -> int:
    try:
        _study(parse_arguments())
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

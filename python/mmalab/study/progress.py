"""A progress bar on standard error, when that is a terminal."""

import time

from .._core import ProgressLine

_WIDTH = 24


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


class ProgressBar(ProgressLine):
    def __init__(self) -> None:
        super().__init__(0)
        self._start = time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        filled = _WIDTH * done // max(total, 1)
        bar = f"[{'#' * filled}{'.' * (_WIDTH - filled)}] {done:,} of {total:,} points"
        self.update(f"{bar}, {_clock(time.monotonic() - self._start)}")

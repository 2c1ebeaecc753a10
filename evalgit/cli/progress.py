"""A progress bar on a terminal, with each failure shown as it comes."""

import sys
import time
from typing import TYPE_CHECKING

from evalgit.base.terminal import printable
from evalgit.evidence.reports import Result

if TYPE_CHECKING:
    import rich.progress

# A run that is over by then never pays for loading the bar.
_DELAY_SECONDS = 0.3
_MOST_SHOWN = 10


class ProgressBar:
    def __init__(self) -> None:
        self._due = time.monotonic() + _DELAY_SECONDS if sys.stderr.isatty() else float("inf")
        self._bar: rich.progress.Progress | None = None
        self._seen = 0
        self._bad = 0

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def __call__(self, done: int, total: int, results: list[Result]) -> None:
        if time.monotonic() < self._due:
            return
        bar = self._bar = self._bar or _start(total)
        new = results[self._seen :]
        self._seen += len(new)
        for result in (result for result in new if result.status != "passed"):
            self._bad += 1
            if self._bad <= _MOST_SHOWN:
                line = printable(f"{result.status}: {result.id}")
                bar.console.print(line, style="red", markup=False, emoji=False, highlight=False)
        label = f"Running ({self._bad} not passing)" if self._bad else "Running"
        bar.update(bar.task_ids[0], completed=done, total=total, description=label)


def _start(total: int) -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("Running", total=total)
    bar.start()
    return bar

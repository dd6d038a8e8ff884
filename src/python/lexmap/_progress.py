"""The `progress` argument of long calls."""

import contextlib
from collections.abc import Callable, Iterator

Report = Callable[[int, int | None], object]
Progress = bool | Report
"""True for a tqdm bar, or a function that takes the work done and the whole, if that is known."""


def reporter(progress: Progress, label: str) -> contextlib.AbstractContextManager[Report | None]:
    return contextlib.nullcontext(progress or None) if callable(progress) or not progress else _bar(label)


@contextlib.contextmanager
def _bar(label: str) -> Iterator[Report]:
    from tqdm.auto import tqdm

    with tqdm(desc=label, unit_scale=True) as bar:

        def show(done: int, total: int | None) -> None:
            if total != bar.total or done < bar.n:
                bar.reset(total)
            bar.update(done - bar.n)

        yield show

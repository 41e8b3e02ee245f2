"""Makes pages in a process that gets ready while the build is still importing and reading."""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar

from reportgen.engine.workers import Workers, can_fork

T = TypeVar("T")


class PageProcess(Workers):
    """Loads what drawing needs on an idle core, and then runs the functions that make pages."""

    def __init__(self, jobs: int) -> None:
        super().__init__(_page_maker, 1, fork=True)
        self._has_idle_core = jobs > 1

    def open(self) -> None:
        """Start the process, if there is a core to spare and the heavy imports are yet to come."""
        if self._has_idle_core and "numpy" not in sys.modules and can_fork():
            self.start(1)

    def result_of(self, make: Callable[[], T]) -> T:
        """Call a function in the process, or here if that was not started."""
        if not self.is_running:
            return make()
        import cloudpickle

        made: T
        ((_, made),) = self.run([make], cloudpickle.dumps)
        return made


def get_ready_to_draw() -> None:
    """Import the code of pages, load matplotlib, and compile the templates."""
    from reportgen import registry
    from reportgen.render.charts.chart import Chart, unit_axis
    from reportgen.render.charts.pictures import drawn
    from reportgen.render.sections import Sections
    from reportgen.render.writers.templating import compile_built_in

    for name in ("pages.report_pages", "writers.html", "writers.report_markdown"):
        import_module(f"reportgen.render.{name}")
    registry.from_all("sections", Sections)
    compile_built_in()
    drawn([Chart(unit_axis("x"), unit_axis("y"), [])], jobs=1)


@contextmanager
def _page_maker() -> Iterator[Callable[[bytes], Any]]:
    get_ready_to_draw()
    yield lambda pickled: pickle.loads(pickled)()

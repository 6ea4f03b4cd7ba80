"""The lines of the Markdown tables."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    cells: Sequence[object]
    met: bool | None
    """Whether its target holds; none if it has no target."""

    def __str__(self) -> str:
        verdict = {True: "yes", False: "**no**", None: ""}[self.met]
        return row(*self.cells, verdict)


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def heading(columns: Sequence[str]) -> str:
    return "\n" + row(*columns, "Met") + "\n" + "|---" * (len(columns) + 1) + "|"

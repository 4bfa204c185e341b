"""Results as Markdown, and their places in a page."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from .results import DIGITS, SETS, Row


def markdown(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *lines))


def table(rows: list[Row], heading: str) -> str:
    """A line for each variant or, for curves, a line for each x and a column for each curve."""
    if rows[0].x is None:
        return markdown([heading, *SETS.values()], ([row.label, *_figures(row)] for row in rows))
    labels = list(dict.fromkeys(row.label for row in rows))
    if len(labels) == 1:
        return markdown([heading, *SETS.values()], ([f"{row.x:,}", *_figures(row)] for row in rows))
    cells = {(row.x, row.label): " / ".join(_figures(row)) for row in rows}
    places = sorted({row.x for row in rows})
    return markdown([heading, *labels], ([f"{x:,}", *(cells[x, label] for label in labels)] for x in places))


def rewrite(page: str, name: str, text: str) -> str:
    """Replace what lies between <!-- name --> and <!-- /name -->."""
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    return re.sub(f"{start}.*?{end}", lambda _: f"{start}\n\n{text}\n\n{end}", page, flags=re.DOTALL)


def _figures(row: Row) -> list[str]:
    return [
        f"{fmean(values):.{DIGITS[name]}f}" if name in SETS else f"{fmean(values):,.1f} {name}"
        for name, values in row.values.items()
    ]

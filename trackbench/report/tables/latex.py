"""Tables in LaTeX. They need booktabs and no other package."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from trackbench.report.tables.model import Cell, Column, Table

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "–": "--", "−": "$-$", "\\": r"\textbackslash{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}"}
    | {'"': r"\texttt{\char34}"}
)
PLACES = {1: r"\textbf", 2: r"\underline", 3: r"\textit"}
KEY = r"\textbf{First}, \underline{second} and \textit{third} place are marked."
COLUMN_CHARACTERS = 50  # what fits one column of a two-column paper
PAGE_CHARACTERS = 120  # what fits its page in small type
PAGE_ROWS = 40


def latex(table: Table) -> str:
    """Write a float, or several if one would run off the page."""
    floats: list[str] = []
    count = len(table.columns[0].cells)
    for columns in _page_widths(table.columns):
        for first in range(0, count, PAGE_ROWS):
            rows = slice(first, first + PAGE_ROWS)
            part = replace(
                table,
                title=f"{table.title} (continued)" if floats else table.title,
                columns=[replace(column, cells=column.cells[rows]) for column in columns],
                unranked_from=table.unranked_from and table.unranked_from - first,
            )
            floats.append(_float(part))
    # LaTeX can hold only so many floats that wait for a page.
    return ("\n\\clearpage\n" if count > PAGE_ROWS else "\n\n").join(floats)


def escaped(text: str) -> str:
    return "-{}-".join(part.translate(ESCAPES) for part in text.split("--"))


def _float(table: Table) -> str:
    is_wide = _characters(table.columns) > COLUMN_CHARACTERS
    environment = "table*" if is_wide else "table"
    caption = [
        f"{escaped(table.title)}.",
        *([KEY] if table.has_places else []),
        *map(escaped, table.footnotes),
    ]
    body = [_line(list(map(_emphasised, row))) for row in table.rows]
    if table.unranked_from and 0 < table.unranked_from < len(body):
        body.insert(table.unranked_from, r"\midrule")
    alignment = "".join("l" if column.is_text else "r" for column in table.columns)
    return "\n".join(
        [
            rf"\begin{{{environment}}}",
            rf"\caption{{{' '.join(caption)}}}",
            r"\scriptsize\setlength{\tabcolsep}{3pt}" if is_wide else r"\small",
            # Unlike \centering, this also centres a table that is wider than the text.
            rf"\smallskip\centerline{{\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            *_group_headings(table.columns),
            _line([escaped(column.heading) for column in table.columns]),
            *(r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}",
            rf"\end{{{environment}}}",
        ]
    )


def _group_headings(columns: list[Column]) -> list[str]:
    spans, rules, first = [], [], 1
    for group, members in groupby(column.group for column in columns):
        width = len(list(members))
        spans.append(rf"\multicolumn{{{width}}}{{c}}{{{escaped(group)}}}")
        if group:
            rules.append(rf"\cmidrule(lr){{{first}-{first + width - 1}}}")
        first += width
    return [_line(spans), " ".join(rules)] if rules else []


def _emphasised(cell: Cell) -> str:
    text = escaped(cell.text if isinstance(cell.value, str) else cell.text.replace("-", "−"))
    suffix = escaped(cell.suffix.replace("-", "−"))
    return (f"{PLACES[cell.place]}{{{text}}}" if cell.place else text) + suffix


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _page_widths(columns: list[Column]) -> Iterator[list[Column]]:
    """Yield as many columns at a time as fit, each time with the first."""
    names, *figures = columns
    page = [names]
    for column in figures:
        if len(page) > 1 and _characters([*page, column]) > PAGE_CHARACTERS:
            yield page
            page = [names]
        page.append(column)
    yield page


def _characters(columns: list[Column]) -> int:
    return sum(
        2 + max(len(column.heading), *(len(cell.text + cell.suffix) for cell in column.cells))
        for column in columns
    )

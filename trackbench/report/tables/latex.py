"""Tables in LaTeX. They need booktabs and no other package."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby

from trackbench.report.tables.model import Cell, Column, Table

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "–": "--", "−": "$-$", "\\": r"\textbackslash{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}"}
    | {'"': r"\texttt{\char34}", "†": r"$^\dagger$", "≥": r"$\geq$", "≤": r"$\leq$"}
)
PLACES = {1: r"\textbf", 2: r"\underline", 3: r"\textit"}
SUBSCRIPTED = {
    "P_Norm": r"P$_\mathrm{Norm}$",
    "SR0.5": r"SR$_{0.5}$",
    "SR0.75": r"SR$_{0.75}$",
}
KEY = r"\textbf{First}, \underline{second} and \textit{third} place are marked."
# A column and the whole text of the narrowest usual two-column templates, in points.
COLUMN_WIDTH, PAGE_WIDTH = 228, 468
# Ways to set a table, the largest first: the commands, a digit's width and the gap between columns.
SETTINGS = (
    (r"\small", 4.65, 12),
    (r"\small\setlength{\tabcolsep}{3pt}", 4.65, 6),
    (r"\footnotesize\setlength{\tabcolsep}{3pt}", 4.25, 6),
    (r"\scriptsize\setlength{\tabcolsep}{3pt}", 4, 6),
    (r"\scriptsize\setlength{\tabcolsep}{2pt}", 4, 4),
)
# For a main table that would otherwise be split. Its columns spread over the width that there is.
SPREAD = (r"\scriptsize\setlength{\tabcolsep}{1pt}", 4, 2)
# Upper bounds in Computer Modern, in widths of a digit. Other letters count as one of 1.12.
WIDTHS = {
    " .,:;il[]'|": 0.62,
    "fjrt()-": 0.8,
    "0123456789acegosz–*†": 1,
    "MW%&@#+=<>−": 1.9,
    "mw": 1.65,
}
CAPITAL_WIDTH, BOLD_WIDTH = 1.52, 1.15
PAGE_ROWS = 45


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
                label=None if floats else table.label,
                unranked_from=table.unranked_from and table.unranked_from - first,
            )
            floats.append(_float(part))
    # LaTeX can hold only so many floats that wait for a page.
    return ("\n\\clearpage\n" if count > PAGE_ROWS else "\n\n").join(floats)


def escaped(text: str) -> str:
    """Return text that LaTeX prints as it is: on one line, and with no hyphens made into dashes."""
    parts = re.split(r"(?<=-)(?=-)", re.sub(r"\s", " ", text))
    return "{}".join(part.translate(ESCAPES) for part in parts)


def _float(table: Table) -> str:
    fitting = (
        (environment, commands)
        for environment, room, most in (("table", COLUMN_WIDTH, 2), ("table*", PAGE_WIDTH, None))
        for commands, digit, gap in SETTINGS[:most]
        if _width(table.columns, digit, gap) <= room
    )
    environment, commands = next(fitting, ("table*", SPREAD[0]))
    caption = escaped(table.title) + ("" if table.title.endswith((".", "?", "!")) else ".")
    label = rf"\label{{{table.label}}}" if table.label else ""
    notes = " ".join([*([KEY] if table.has_places else []), *map(escaped, table.footnotes)])
    body = [_line(list(map(_emphasised, row))) for row in table.rows]
    if table.unranked_from and 0 < table.unranked_from < len(body):
        body.insert(table.unranked_from, r"\midrule")
    alignment = "".join(
        "l" if column.is_text else "c" if column.group else "r" for column in table.columns
    )
    grid, shape = "tabular", f"{{{alignment}}}"
    if commands == SPREAD[0]:
        grid, shape = "tabular*", rf"{{\linewidth}}{{@{{\extracolsep{{\fill}}}}{alignment}}}"
    return "\n".join(
        [
            rf"\begin{{{environment}}}",
            rf"\caption{{{caption}}}{label}",
            rf"\smallskip\centering{commands}",
            rf"\begin{{{grid}}}{shape}",
            r"\toprule",
            *_group_headings(table.columns),
            _line([_heading(column) for column in table.columns]),
            *(r"\midrule", *body, r"\bottomrule"),
            rf"\end{{{grid}}}",
            *([rf"\par\smallskip\raggedright\footnotesize{{}}{notes}"] if notes else []),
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


def _heading(column: Column) -> str:
    if column.group and column.heading in SUBSCRIPTED:
        return SUBSCRIPTED[column.heading]
    if len(lines := _heading_lines(column)) > 1:
        return r"\shortstack{" + r"\\".join(map(escaped, lines)) + "}"
    return escaped(column.heading)


def _heading_lines(column: Column) -> list[str]:
    """Put a unit, as in `Params (M)`, on a line of its own."""
    return [column.heading] if column.tracker else re.split(r" (?=\(\w+\)$)", column.heading)


def _emphasised(cell: Cell) -> str:
    text = escaped(cell.text if isinstance(cell.value, str) else cell.text.replace("-", "−"))
    suffix = escaped(cell.suffix.replace("-", "−"))
    place = 1 if cell.is_bold else cell.place
    return (f"{PLACES[place]}{{{text}}}" if place else text) + suffix


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _page_widths(columns: list[Column]) -> Iterator[list[Column]]:
    """Yield as many columns at a time as fit, each time with the first. Groups stay whole."""
    names, *others = columns
    _, digit, gap = SPREAD if any(column.group for column in columns) else SETTINGS[-1]
    page = [names]
    for group, members in groupby(others, lambda column: column.group):
        together = list(members)
        is_whole = group and _width([names, *together], digit, gap) <= PAGE_WIDTH
        for block in [together] if is_whole else ([column] for column in together):
            if len(page) > 1 and _width(page + block, digit, gap) > PAGE_WIDTH:
                yield page
                page = [names]
            page += block
    yield page


def _width(columns: list[Column], digit: float, gap: float) -> float:
    """Estimate in points how wide some columns are set, erring on the wide side."""
    total = 0.0
    for group, members in groupby(columns, lambda column: column.group):
        widths = [gap + digit * _widest(column) for column in members]
        total += max(sum(widths), gap + digit * _digits(group))
    return total


def _widest(column: Column) -> float:
    heading = max(map(_digits, _heading_lines(column)))
    heading *= 0.8 if _heading(column).endswith("$") else 1  # Subscripts are smaller.
    cells = (
        _digits(cell.text) * (BOLD_WIDTH if cell.is_bold or cell.place == 1 else 1)
        + _digits(cell.suffix)
        for cell in column.cells
    )
    return max([heading, *cells])


def _digits(text: str) -> float:
    return sum(map(_character_width, text))


@cache
def _character_width(character: str) -> float:
    known = (width for characters, width in WIDTHS.items() if character in characters)
    return next(known, CAPITAL_WIDTH if character.isupper() else 1.12)

"""A leaderboard as text: for people with three decimals, for programs in full."""

import csv
import io
import json
import re

from trackbench.report.leaderboard import Leaderboard, Row, budget_text

HEADINGS = {
    "tracker": "Tracker",
    "sequence": "Sequence",
    "attribute": "Attribute",
    "tag": "Tag",
    "sequences": "Sequences",
    "frames": "Frames",
    "ao": "AO",
    "sr50": "SR 0.50",
    "sr75": "SR 0.75",
    "auc": "AUC",
    "precision": "Precision",
    "normalised_precision": "Norm. precision",
    "eao": "EAO",
    "accuracy": "Accuracy",
    "failures": "Failures",
    "weighted_accuracy": "Weighted acc.",
    "weighted_failures": "Weighted fail.",
    "fps": "FPS",
    "latency_p50_ms": "p50 ms",
    "latency_p95_ms": "p95 ms",
    "budget_ms": "Budget",
    "dropped_frames": "Dropped",
    "unanswered_frames": "Unanswered",
}
FORMULA = re.compile(r"[=@]|[+-](?![\d.]+$)")
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "–": "--", "\\": r"\textbackslash{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}"}
)


def render(board: Leaderboard, style: str) -> str:
    """`style` is table, json, csv, markdown or latex."""
    rows = board.rows()
    shown = [key for key in HEADINGS if any(row.get(key) is not None for row in rows)]
    if board.experiment.budget_ms is None:
        shown = [key for key in shown if key != "dropped_frames"]
    if not any(row.get("unanswered_frames") for row in rows):
        shown = [key for key in shown if key != "unanswered_frames"]
    for row in rows if style in LAYOUTS else ():
        row["tracker"] += "" if row["complete"] else " (incomplete)"
        row["budget_ms"] = budget_text(row.get("budget_ms"))
    return render_rows(board.title, {key: HEADINGS[key] for key in shown}, rows, style)


def render_rows(title: str, headings: dict[str, str], rows: list[Row], style: str) -> str:
    """JSON and CSV have every column; the layouts for people have those in `headings`."""
    if style == "json":
        return json.dumps(rows, indent=2, allow_nan=False)
    if style == "csv":
        return _csv(rows)
    cells = [[_cell(row.get(key)) for key in headings] for row in rows]
    is_text = [isinstance(rows[0].get(key), str) for key in headings]
    return LAYOUTS[style](title, [list(headings.values()), *cells], is_text)


def _csv(rows: list[Row]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]) if rows else [], lineterminator="\n")
    writer.writeheader()
    for row in rows:
        formulas = {k: f"'{v}" for k, v in row.items() if isinstance(v, str) and FORMULA.match(v)}
        writer.writerow(row | formulas)
    return text.getvalue().rstrip("\n")


def _cell(value: object) -> str:
    return "–" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def _padded(lines: list[list[str]], is_text: list[bool]) -> list[list[str]]:
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    return [
        [
            cell.ljust(width) if left else cell.rjust(width)
            for cell, width, left in zip(line, widths, is_text, strict=True)
        ]
        for line in lines
    ]


def _plain(title: str, lines: list[list[str]], is_text: list[bool]) -> str:
    """Never wrapped or cut to the terminal's width, which would hide digits."""
    header, *body = ("  ".join(line).rstrip() for line in _padded(lines, is_text))
    return "\n".join([title, header, "─" * max(map(len, [header, *body])), *body])


def _markdown(title: str, lines: list[list[str]], is_text: list[bool]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", text)

    header, *body = _padded([list(map(escaped, line)) for line in lines], is_text)
    rule = [
        "-" * (len(cell) - 1) + ("-" if left else ":")
        for cell, left in zip(header, is_text, strict=True)
    ]
    table = (f"| {' | '.join(line)} |" for line in (header, rule, *body))
    return "\n".join([escaped(title), "", *table])


def _latex(title: str, lines: list[list[str]], is_text: list[bool]) -> str:
    escaped = [[cell.translate(LATEX_ESCAPES) for cell in line] for line in lines]
    header, *body = (" & ".join(line) + r" \\" for line in _padded(escaped, is_text))
    columns = "".join("l" if left else "r" for left in is_text)
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{title.translate(LATEX_ESCAPES)}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


LAYOUTS = {"table": _plain, "markdown": _markdown, "latex": _latex}

"""Put the image files of a sequence in order, by their names.

Names that follow one pattern are sorted naturally, with any hashes left out. Other names need a
counter as their first or last number. Where that leaves the order in doubt, the names are refused.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from trackbench.core.names import folded

NUMBER = re.compile(r"(\d+(?:\.\d+)?)")
DIGITS = re.compile(r"\d+")
WORD_SEPARATOR = re.compile(r"([-_. ]+)")
TWELVE_HOUR_TIME = re.compile(r"(?<!\d)(\d\d?)((?:[-_.:]\d\d){2})[\s_-]?([ap])m(?![a-z])")
YEAR_LAST_DATE = re.compile(r"(?<!\d)(\d\d?)([-_.])(\d\d?)\2((?:19|20)\d\d)(?=[-_. t]\d|$)")
FIRST_TIMESTAMP = 1_000_000  # No counter starts this high, and dates such as 20240501 do.


class AmbiguousOrderError(ValueError):
    """The names do not say which frame comes first. The message names some of them."""


@dataclass(frozen=True)
class FrameOrder:
    """File names in order, and the number in each if they are numbered and not timed."""

    names: tuple[str, ...]
    numbers: tuple[int, ...] | None = None


def frame_order(names: list[str]) -> FrameOrder:
    """Sort the names of image files, or raise `AmbiguousOrderError`."""
    stems = [name.rpartition(".")[0] for name in names]
    if all(map(str.isdecimal, stems)):  # Nearly every benchmark, so this stays quick.
        return _by_number(names, list(map(int, stems)))
    if len(names) == 1:
        return FrameOrder(tuple(names))
    return _by_pattern(tuple(sorted(names)))


def _by_number(names: list[str], numbers: list[int]) -> FrameOrder:
    by_number = dict(zip(numbers, names, strict=True))
    if len(by_number) < len(names):
        raise _same_place(names, list(map(str, numbers)))
    ordered = tuple(sorted(by_number))
    is_timed = bool(ordered) and ordered[0] >= FIRST_TIMESTAMP
    return FrameOrder(tuple(map(by_number.__getitem__, ordered)), None if is_timed else ordered)


@lru_cache(maxsize=16)  # A run lists its folder several times.
def _by_pattern(sorted_names: tuple[str, ...]) -> FrameOrder:
    names = list(sorted_names)
    stems = [TWELVE_HOUR_TIME.sub(_in_24_hours, folded(name.rpartition(".")[0])) for name in names]
    plain = _without_hashes(stems)
    if len(set(map(_pattern, plain))) == 1 and (plain == stems or len(set(plain)) == len(plain)):
        _refuse_year_last_dates(names, plain)
        return _naturally(names, plain)
    return _by_counter(names, stems)


def _in_24_hours(time: re.Match[str]) -> str:
    hour = int(time[1]) % 12
    if time[3] == "p":
        hour += 12
    return f"{hour}{time[2]}"


def _pattern(text: str) -> str:
    """Return the text with `/`, which no file name holds, in place of each number."""
    return NUMBER.sub("/", text)


def _without_hashes(stems: list[str]) -> list[str]:
    """Drop each word that differs from name to name in more than its numbers."""
    split = [WORD_SEPARATOR.split(stem) for stem in stems]
    if len(set(map(len, split))) > 1:
        return stems
    kept = [words for words in zip(*split, strict=True) if not _are_hashes(words)]
    return ["".join(words[index] for words in kept) for index in range(len(stems))]


def _are_hashes(words: tuple[str, ...]) -> bool:
    commonest = max(Counter(map(_pattern, words)).values())
    return commonest <= len(words) / 2 < len(set(words))


def _naturally(names: list[str], stems: list[str]) -> FrameOrder:
    """Sort names that differ only in their numbers, by those numbers from left to right."""
    from natsort import index_natsorted

    columns = [_aligned(column) for column in zip(*map(NUMBER.findall, stems), strict=True)]
    varying = [column for column in columns if len(set(column)) > 1]
    keys = [" ".join(column[index] for column in varying) for index in range(len(names))]
    if len(set(keys)) < len(keys):
        raise _same_place(names, keys)
    order = FrameOrder(tuple(names[index] for index in index_natsorted(keys)))
    if "." in varying[0][0] or "." in varying[-1][0]:
        return order
    first, last = list(map(int, varying[0])), list(map(int, varying[-1]))
    if len(varying) == 1:
        return _by_number(names, first)
    if _is_counter(last) and (by_last := _by_number(names, last)).names == order.names:
        return by_last
    if _is_counter(last) and _are_random(first):  # A hash that happens to have no letters.
        return _by_number(names, last)
    return order


def _aligned(numbers: tuple[str, ...]) -> list[str]:
    """Write one number of every name so that equal values match and natural order is right.

    A natural sort would put .5 before .25, so fractions are padded to one width. In 1.9, 1.10,
    1.11 the last part counts instead: no program that drops final zeros writes 1.10.
    """
    wholes, _, parts = zip(*(number.partition(".") for number in numbers), strict=True)
    width = max(map(len, parts))
    if width == 0:
        return [str(int(whole)) for whole in wholes]
    pairs = list(zip(map(int, wholes), parts, strict=True))
    decimals = [f"{whole}.{part.ljust(width, '0')}" for whole, part in pairs]
    counts = [f"{whole}.{int(part or 0)}" for whole, part in pairs]
    has_final_zero = any(part.endswith("0") and int(part) for part in parts)
    has_first_zero = any(part.startswith("0") and int(part) for part in parts)
    if has_final_zero and (not has_first_zero or len(set(decimals)) < len(set(counts))):
        return counts
    return decimals


def _is_counter(numbers: list[int]) -> bool:
    """Say whether the numbers, once sorted, go up in equal steps, with a few missing at most."""
    steps = [after - before for before, after in pairwise(sorted(numbers))]
    step = min(steps)
    if step == 0:
        return False
    missing = sum(steps) / step - len(steps)
    return missing <= 0.3 * len(steps) and all(other % step == 0 for other in steps)


def _are_random(numbers: list[int]) -> bool:
    """Say whether the numbers all differ and lie as unevenly as no clock or counter would."""
    steps = [after - before for before, after in pairwise(sorted(numbers))]
    return min(steps) > 0 and max(steps) > max(1.5 * min(steps), 3)


def _by_counter(names: list[str], stems: list[str]) -> FrameOrder:
    """Sort names of several patterns, such as `0001_dog` and `0002_big_cat`, by their counter."""
    found = [list(map(int, DIGITS.findall(stem))) for stem in stems]
    if bare := [name for name, numbers in zip(names, found, strict=True) if not numbers]:
        raise AmbiguousOrderError(f"there is no frame number in {_some(bare)}")
    # Numbers that every name starts or ends with, such as a camera's, count nothing.
    from_left = zip(*found, strict=False)
    from_right = zip(*(numbers[::-1] for numbers in found), strict=False)
    ends = [
        next((list(column) for column in columns if len(set(column)) > 1), [0, 0])
        for columns in (from_left, from_right)
    ]
    counters = [numbers for numbers in ends if _is_counter(numbers)]
    usual, odd = _split_by_pattern(stems)
    if counters and usual:  # A name of its own is a frame only in the middle of the count.
        inside = [counters[0][index] for index in usual]
        low, high = min(inside), max(inside)
        odd = [index for index in odd if not low < counters[0][index] < high]
    if usual and odd:
        strays = _some([names[index] for index in odd])
        raise AmbiguousOrderError(f"{strays} cannot be placed among names like {names[usual[0]]}")
    orders = [_by_number(names, numbers) for numbers in counters]
    if len({order.names for order in orders}) != 1:
        raise AmbiguousOrderError(f"no one number counts through {_some([*names[:2], names[-1]])}")
    return orders[0]


def _split_by_pattern(stems: list[str]) -> tuple[list[int], list[int]]:
    """Return the indices of names that share their pattern, and of the few that do not.

    Both lists are empty unless most names share one.
    """
    patterns = list(map(_pattern, stems))
    counts = Counter(patterns)
    if max(counts.values()) < 0.7 * len(stems):
        return [], []
    usual = [index for index, pattern in enumerate(patterns) if counts[pattern] > 1]
    return usual, [index for index, pattern in enumerate(patterns) if counts[pattern] == 1]


def _refuse_year_last_dates(names: list[str], stems: list[str]) -> None:
    """Refuse dates such as 01-06-2024 that span months, since the day may come first or second."""
    matches = list(map(YEAR_LAST_DATE.search, stems))
    fields = zip(*(match.group(1, 3, 4) for match in matches if match), strict=True)
    if all(matches) and sum(len(set(field)) > 1 for field in fields) > 1:
        raise AmbiguousOrderError(
            f"the dates in {names[0]} and {names[-1]} do not start with the year"
        )


def _same_place(names: list[str], keys: list[str]) -> AmbiguousOrderError:
    repeated = Counter(keys).most_common(1)[0][0]
    alike = sorted(name for name, key in zip(names, keys, strict=True) if key == repeated)
    return AmbiguousOrderError(f"{_some(alike)} have the same number")


def _some(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    if len(distinct) > 3:
        return f"{', '.join(distinct[:3])} and {len(distinct) - 3} more"
    return ", ".join(distinct)

"""A typed request, such as "#c0392b:60,navy:40", to colours and their shares."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from bagofcolors.colors.names import find_name, suggest_name
from bagofcolors.colors.targets import Shade, Target
from bagofcolors.core.errors import UsageError

ColorRequest = str | Mapping[str, float]

MOST_COLORS = 16
LONGEST_COLOR = 60  # characters
MOST_PARTS = 10  # weights that add up to less are parts, as in "2 to 1", rather than percentages

_BETWEEN = re.compile(r",(?![^()]*\))|&|\band\b", re.IGNORECASE)  # but not the commas within rgb(...)
_SPACED_WEIGHT = re.compile(r"(.*[^\s#])\s+([\d.]+\s*%?)")
_HEX = re.compile(r"#?([0-9a-f]{6})|(?:#|(?=.*\d))([0-9a-f]{3})")  # a bare "bed" is a slip, not a colour
_RGB = re.compile(r"rgb\s*\(\s*(\d+)[\s,]+(\d+)[\s,]+(\d+)\s*\)")


@dataclass(frozen=True)
class ColorTerm:
    """A colour, and how much of the picture it should fill."""

    target: Target
    share: float  # those of a request add up to 1


def parse_colors(request: ColorRequest) -> tuple[ColorTerm, ...]:
    """Read a request. A colour that is repeated is merged, and one of weight 0 is left out."""
    if isinstance(request, str):
        entries = [_split(entry.strip()) for entry in _BETWEEN.split(request) if entry.strip()]
    elif isinstance(request, Mapping):
        entries = [(str(color), str(weight)) for color, weight in request.items()]
    else:
        raise UsageError(
            f"Colours are a string or a mapping from colour to weight, not {type(request).__name__}."
        )
    if not entries:
        raise UsageError('No colour was given; name one or more, in quotes, as in "#c0392b:60,navy:40".')
    if len(entries) > MOST_COLORS:
        raise UsageError(f"A search takes at most {MOST_COLORS} colours, not {len(entries)}.")
    targets = [_target(color) for color, _ in entries]
    weights = _weights(entries)
    largest = max(weights)
    if not largest:
        raise UsageError("Every weight is 0; give at least one colour a weight above 0.")
    merged = dict.fromkeys(targets, 0.0)
    for target, weight in zip(targets, weights, strict=True):
        merged[target] += weight / largest  # so that the sum cannot overflow
    total = sum(merged.values())
    return tuple(ColorTerm(target, weight / total) for target, weight in merged.items() if weight)


def _split(entry: str) -> tuple[str, str]:
    """A colour and its weight, which may be empty."""
    color, colon, weight = entry.partition(":")
    if not colon and len(entry) <= LONGEST_COLOR and (spaced := _SPACED_WEIGHT.fullmatch(entry)):
        return spaced[1], spaced[2]
    return color.strip(), weight.strip()


def _target(color: str) -> Target:
    text = color.strip().lower()
    if len(text) > LONGEST_COLOR:
        raise UsageError(f"{color[:20]!r}... is too long for a colour; put commas between colours.")
    if code := _HEX.fullmatch("".join(text.split())):
        red, green, blue = bytes.fromhex(code[1] or "".join(2 * digit for digit in code[2]))
        return Shade((red, green, blue))
    if text.startswith("#"):
        raise UsageError(f"{color!r} is not a hex colour; give 3 or 6 hex digits, as in #f00 or #c0392b.")
    if text.startswith("rgb"):
        numbers = _RGB.fullmatch(text)
        if not numbers or max(map(int, numbers.groups())) > 255:
            raise UsageError(f"{color!r} needs three whole numbers from 0 to 255, as in rgb(192, 57, 43).")
        return Shade((int(numbers[1]), int(numbers[2]), int(numbers[3])))
    if family := find_name(text):
        return family
    if len(words := text.split()) > 1 and all(map(find_name, words)):
        raise UsageError(f"{color!r} is not one colour; for several, write {','.join(words)!r}.")
    if near := suggest_name(text):
        raise UsageError(f"{color!r} is not a known colour; did you mean {near!r}?")
    raise UsageError(
        f"{color!r} is not a known colour; give a name such as 'dark blue', or hex as in #c0392b."
    )


def _weights(entries: list[tuple[str, str]]) -> list[float]:
    """On one scale, with the missing ones filled in."""
    given = {n: _number(color, weight) for n, (color, weight) in enumerate(entries) if weight}
    bare = [n for n in given if not entries[n][1].endswith("%")]
    fractions = all(given[n] < 1 for n in bare)
    if fractions:
        given |= {n: 100 * given[n] for n in bare}
    total, missing = sum(given.values()), len(entries) - len(given)
    if not fractions and len(bare) == len(given) and total < MOST_PARTS:
        default = 1.0
    elif total < 100 - 1e-6:
        default = (100 - total) / max(missing, 1)
    else:
        default = sum(weight / len(given) for weight in given.values())
    return [given.get(n, default) for n in range(len(entries))]


def _number(color: str, weight: str) -> float:
    try:
        number = float(weight.removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise UsageError(
            f"The weight of {color!r} must be a number of 0 or more, as in 60, 60% or 0.6, not {weight!r}."
        )
    return number

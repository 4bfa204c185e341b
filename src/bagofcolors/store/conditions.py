"""What people type to narrow a search, and the keys and values of metadata, checked and made uniform."""

import calendar
import numbers
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence, Sized
from datetime import date

from bagofcolors.core.errors import UsageError

MOST_KEYS = 100  # on one image
LONGEST_KEY = 100  # characters
LONGEST_VALUE = 10_000
MOST_CONDITIONS = 20  # keys in one filter
MOST_EITHER = 20  # folders, or periods, in one filter
MOST_ALTERNATIVES = 900  # values in one filter; an old SQLite binds no more than 999

Value = str | int | float
Metadata = Mapping[str, Value | None]
Where = Mapping[str, Value | Iterable[Value]] | Sequence[str]  # or texts like "stock=yes"

_DATE = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", re.ASCII)
_DAY = 86_400_000  # milliseconds


def require_few_alternatives(given: Sized, what: str) -> None:
    if len(given) > MOST_EITHER:
        raise UsageError(f"A filter has at most {MOST_EITHER} {what}, not {len(given):,}.")


def periods(given: object) -> tuple[tuple[int, int], ...]:
    """From one, or from several."""
    texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    require_few_alternatives(texts, "periods")
    return tuple(sorted(set(map(period, texts))))


def period(text: object) -> tuple[int, int]:
    """The first and last millisecond of a year, a month, a day, or FROM..TO with either end left out."""
    start, dots, end = (part.strip() for part in str(text).partition(".."))
    try:
        if not start and not end:
            raise ValueError
        first = _days(start)[0] if start else date.min
        last = _days(end or start)[1] if end or not dots else date.max
    except ValueError:
        raise UsageError(
            f"A period is written like 2019, 2019-06, 2019-06-30, 2015..2019-06 or 2020.., not {text!r}."
        ) from None
    if first > last:
        raise UsageError(f"The period {text!r} ends before it begins; put the earlier date first.")
    epoch = date(1970, 1, 1)
    return (first - epoch).days * _DAY, ((last - epoch).days + 1) * _DAY - 1


def key(name: object) -> str:
    """Keys ignore case, so they are kept in lower case."""
    plain = _text(name).lower() if isinstance(name, str) else ""
    if not 0 < len(plain) <= LONGEST_KEY or "=" in plain or not plain.isprintable():
        raise UsageError(f"A key is 1 to {LONGEST_KEY} printable characters without '=', not {name!r:.120}.")
    return plain


def value(given: object) -> str:
    """As text. None and the empty text both stand for no value."""
    if given is None:
        return ""
    if not isinstance(given, str | numbers.Real):
        raise UsageError(f"A value of metadata is text or a number, not {type(given).__name__}.")
    text = _text(str(given))
    if len(text) > LONGEST_VALUE:
        raise UsageError(f"A value of metadata has at most {LONGEST_VALUE:,} characters, not {len(text):,}.")
    if re.search("[\0\ud800-\udfff]", text):
        raise UsageError(f"The value {text!r:.120} is not valid text.")
    return text


def metadata(given: object) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise UsageError(f"Metadata is a mapping from keys to values, not {type(given).__name__}.")
    require_few_keys(len(given))
    checked = {key(name): value(one) for name, one in given.items()}
    if len(checked) < len(given):
        raise UsageError("Two keys of that metadata differ only in case or spaces; keep one.")
    return checked


def require_few_keys(count: int) -> None:
    if count > MOST_KEYS:
        raise UsageError(f"An image has at most {MOST_KEYS} keys of metadata, not {count:,}.")


def where(given: object) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """Each key with the values that it may have."""
    if isinstance(given, list | tuple) and all(isinstance(text, str) for text in given):
        given = parse_where(given)
    if not isinstance(given, Mapping):
        raise UsageError(f"`where` is a mapping from keys to values, not {type(given).__name__}.")
    wanted: dict[str, set[str]] = {}
    for name, some in given.items():
        many = isinstance(some, Iterable) and not isinstance(some, str | bytes)
        values = {value(one) for one in (some if many else [some])}
        if "" in values:
            raise UsageError(f"The condition on {name!r} has no value; write it like stock=yes.")
        wanted.setdefault(key(name), set()).update(values)
    if len(wanted) > MOST_CONDITIONS or sum(map(len, wanted.values())) > MOST_ALTERNATIVES:
        raise UsageError(f"A filter has at most {MOST_CONDITIONS} keys and {MOST_ALTERNATIVES} values.")
    return tuple((name, tuple(sorted(values))) for name, values in sorted(wanted.items()))


def parse_where(texts: Iterable[str]) -> dict[str, list[str]]:
    """From KEY=VALUE, as the command and the HTTP API take it."""
    wanted: dict[str, list[str]] = {}
    for text in texts:
        name, equals, one = text.partition("=")
        if not equals:
            raise UsageError(f"A condition is written KEY=VALUE, such as stock=yes, not {text!r}.")
        wanted.setdefault(name, []).append(one)
    return wanted


def _text(text: str) -> str:
    """Without differences that nobody can see."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def _days(text: str) -> tuple[date, date]:
    if not (match := _DATE.fullmatch(text)):
        raise ValueError
    year, month, day = match.groups()
    first, last_month = date(int(year), int(month or 1), int(day or 1)), int(month or 12)
    return first, date(first.year, last_month, int(day or calendar.monthrange(first.year, last_month)[1]))

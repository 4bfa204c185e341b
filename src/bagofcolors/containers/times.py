"""A time is in milliseconds since 1970 on the camera's clock, with no zone, and 0 means unknown."""

import re
from datetime import datetime, timedelta

POSSIBLE_YEARS = range(1826, 2100)  # from the oldest photograph, since people date their scans
_EPOCH = datetime(1970, 1, 1)
# EXIF's form and XMP's, in which the time of day or its seconds may be left out. A zone is ignored.
_TIME = re.compile(rb"\s*(\d{4})\D(\d\d)\D(\d\d)(?:\D(\d\d)\D(\d\d)(?:[:.-](\d\d)(?:\.(\d+))?)?)?")


def from_fields(year: int, month: int, day: int, hour: int = 0, minute: int = 0, second: int = 0) -> int:
    try:
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return 0
    return (moment - _EPOCH) // timedelta(milliseconds=1) if year in POSSIBLE_YEARS else 0


def from_seconds(seconds: int) -> int:
    """From a Unix time."""
    possible = (
        from_fields(POSSIBLE_YEARS[0], 1, 1) <= 1000 * seconds < from_fields(POSSIBLE_YEARS[-1], 12, 31)
    )
    return 1000 * seconds if possible else 0


def from_text(text: bytes, fraction: bytes = b"") -> int:
    """`fraction` has the digits after the seconds' point, which EXIF keeps apart."""
    match = _TIME.match(text)
    if not match or not (time := from_fields(*(int(part or 0) for part in match.groups()[:6]))):
        return 0
    digits = re.match(rb"\s*(\d{1,3})", match[7] or fraction)
    return time + (int(digits[1].ljust(3, b"0")) if digits else 0)


def hour_of_day(hour: int, half: bytes | None) -> int:
    """`half` is AM or PM, on a clock that has them."""
    return hour % 12 + 12 * (half.upper() == b"PM") if half else hour


def are_two_moments(first: int, second: int) -> bool:
    """Of two times in milliseconds, 0 if unknown. A copy may have lost the fraction of its second."""
    if not (first and second):
        return False
    return first != second if first % 1000 and second % 1000 else first // 1000 != second // 1000

"""The date of a picture whose own EXIF and XMP have none. Imports no decoder."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from bagofcolors.containers import formats, times
from bagofcolors.files import sidecars

_DAY = rb"(?P<year>\d{4})(?P<dash>[-_.])(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
_PACKED_DAY = rb"(?P<year>19[89]\d|20\d\d)(?P<month>\d\d)(?P<day>\d\d)"
_CLOCK = rb"(?P<hour>\d\d?)[-_.:h](?P<minute>\d\d)[-_.:m](?P<second>\d\d)(?:\W{0,3}(?P<half>[ap]m)\b)?"
_PACKED_CLOCK = rb"(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?:\d{3})?"
# The first form that occurs in a name decides. Bare digits could be any number, and 04-07-2021 either
# of two days, so those count only in the setting that a known program gives them.
_FORMS = [
    re.compile(rb"(?<!\d)" + form + rb"(?!\d)", re.IGNORECASE)
    for form in (
        _DAY + rb"\D{1,8}" + _CLOCK,  # Screenshot 2021-07-04 at 10.15.30
        _DAY + rb"[-_ t]" + _PACKED_CLOCK,  # signal-2021-07-04-101530
        _PACKED_DAY + rb"[-_ t]" + _PACKED_CLOCK,  # IMG_20210704_101530
        rb"(?:img|vid)_?" + _PACKED_DAY + _PACKED_CLOCK,  # IMG20210704101530
        _PACKED_DAY + rb"-wa\d+",  # WhatsApp
        rb"(?<=@)(?P<day>\d\d)-(?P<month>\d\d)-(?P<year>\d{4})_" + _CLOCK,  # Telegram's export
        rb"(?<!\d[-.])" + _DAY + rb"(?![-.]\d)",  # unless it is part of a longer number
    )
]
_UNIX_TIME = re.compile(rb"(?:FB_IMG_|mmexport|wx_camera_)(1\d{9})\d{3}(?!\d)")  # Facebook, WeChat
_CONFLICT = re.compile(rb"\([^()]*conflicted copy[^()]*\)|sync-conflict-[\w-]*")  # dated by a sync program
_FOUR_DIGITS = re.compile(rb"(?:18|19|20)\d\d")
_DAY_MS = 86_400_000


def outside_date(
    path: bytes, sidecar_paths: Iterable[bytes] = ()
) -> tuple[int, Literal["sidecar", "file", "name"]] | None:
    """The time, in the unit of `times`, and where it was found. A file that cannot be read gives none."""
    if time := next(filter(None, map(_date_in_sidecar, sidecar_paths)), 0):
        return time, "sidecar"
    if path.lower().endswith(b".png") and (time := _creation_time(path)):
        return time, "file"
    return (time, "name") if (time := date_in_name(os.path.basename(path))) else None


def date_in_name(name: bytes) -> int:
    """0 unless the name gives one day, and can be read in only one way."""
    name = _CONFLICT.sub(b"", name)
    if match := _UNIX_TIME.match(name):
        return times.from_seconds(int(match[1]))
    if not _FOUR_DIGITS.search(name):
        return 0
    found = [time for form in _FORMS for match in form.finditer(name) if (time := _time_of(match))]
    return found[0] if len({time // _DAY_MS for time in found}) == 1 else 0


def _time_of(match: re.Match[bytes]) -> int:
    parts = match.groupdict()
    year, month, day, hour, minute, second = (
        int(parts.get(name) or 0) for name in ("year", "month", "day", "hour", "minute", "second")
    )
    return times.from_fields(year, month, day, times.hour_of_day(hour, parts.get("half")), minute, second)


def _date_in_sidecar(path: bytes) -> int:
    from bagofcolors.containers import dates, xmp

    with suppress(OSError, ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
        data = sidecars.read(path)
        if path.lower().endswith(b".xmp"):
            return dates.captured_by([xmp.as_utf8(data)])
        # Takeout's is in UTC, with no word of the zone. Its `creationTime` is that of the upload.
        return times.from_seconds(int(json.loads(data)["photoTakenTime"]["timestamp"]))
    return 0


def _creation_time(path: bytes) -> int:
    from bagofcolors.containers import png

    with suppress(OSError), formats.open_regular(path) as file:
        return png.creation_time(file)
    return 0

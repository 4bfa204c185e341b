"""The record of what a file holds besides its 8-bit sRGB pixels, and what one file has that another lacks.

Every byte of a file is one of three things: plumbing, which only says how the pixels are stored; a holding,
which is compared by its meaning; or an unknown, which only the very same bytes can stand in for. Plumbing
is listed by name in the module of each format, and whatever is on no list counts.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import IO

from bagofcolors.containers import spans, times

_DEFAULT_DPI = (0, 1, 72, 96)  # what programs write when they know of no resolution
_LONGEST_NAME = 32  # bytes, of a program with its version


@dataclass
class Contents:
    """Its fields are plain enough for JSON."""

    format: str
    whole: bool = False  # it was followed to its proper end
    damaged: bool = False  # it is cut off or broken. A file that is not walked is neither
    frames: int = 1

    # How it was coded.
    lossless: bool = False  # known to be
    bits: int = 8  # of a sample
    steps: list[int] = field(default_factory=list)  # a JPEG's 64 quantisation steps of brightness, by row
    chroma_steps: list[int] = field(default_factory=list)
    subsampling: list[int] = field(default_factory=list)  # of a JPEG's colour, across and down
    orientation: int = 1
    profile: str = ""  # a digest of its colour space, unless that is sRGB
    wide: bool = False  # it has colours beyond sRGB's
    hdr: bool = False
    transparent: bool = False

    # Where it comes from.
    camera: str | None = None
    shot_size: list[int] = field(default_factory=list)  # the sides that its EXIF gives, the shorter first
    exposure: dict[str, float] = field(default_factory=dict)
    taken: int = 0  # in milliseconds, as in `times`
    saved: int = 0  # the earliest time at which it says that it was written

    # Words for a message, by a digest of the value.
    holdings: dict[str, str] = field(default_factory=dict)
    unknowns: dict[str, str] = field(default_factory=dict)

    @property
    def deep(self) -> bool:
        return self.bits > 8

    def hold(self, words: str, *value: object) -> None:
        self.holdings[_key(words, value)] = words

    def hold_resolution(self, across: float, down: float, inches: float | None) -> None:
        """Pixels to a unit that is so many `inches` long. Without a unit only their shape counts."""
        x, y = (round(n / inches, 0) if inches else 0 for n in (across, down))
        if x not in _DEFAULT_DPI or y not in _DEFAULT_DPI:
            self.hold(f"a resolution of {x:g} dpi", y)
        elif across and down and across != down:
            self.hold("oblong pixels", round(across / down, 3))

    def note_program(self, text: bytes) -> None:
        """The name of the program that saved a file is plumbing, but a command line or a note is not."""
        if len(text := text.strip(b"\0 ")) > _LONGEST_NAME:
            self.hold("a note on the program that made it", text)

    def note_saved(self, text: bytes) -> None:
        if not (time := times.from_text(text)) and text.strip(b"\0 0:-T"):
            self.hold("a date that cannot be read", text.strip(b"\0 "))
        self.saved = min(filter(None, (self.saved, time)), default=0)

    def unknown(self, words: str, data: bytes) -> None:
        self.unknowns[_key(words, data)] = words

    def unknown_rest(self, file: IO[bytes], claimed: Iterable[spans.Span]) -> None:
        """Count all that lies outside these spans. Videos, gain maps and depth maps are often appended."""
        for start, end in spans.unclaimed(file, claimed):
            self.unknown("a video, a further picture or other added data", spans.digest(file, start, end))

    def note_end(self, reached: bool) -> None:
        self.whole, self.damaged = reached, not reached


def lacking(own: Contents, other: Contents) -> list[str]:
    """All that `own` holds besides its 8-bit sRGB pixels and that `other` cannot be shown to hold."""
    # The time of saving matters only as the best clue to a picture's age.
    dated_as_early = any(time and time // 1000 <= own.saved // 1000 for time in (other.taken, other.saved))
    qualities = {
        "high dynamic range": own.hdr,
        "more than 8 bits a sample": own.deep,  # pixels are compared at 8 bits only
        "a wider range of colours": own.wide and own.profile != other.profile,
        "transparency": own.transparent and not other.transparent,
        "further frames or pages": own.frames > other.frames,
        "its only date": own.saved and not own.taken and not dated_as_early,
    }
    return [
        *(words for words, lacked in qualities.items() if lacked),
        *sorted({words for key, words in own.holdings.items() if key not in other.holdings}),
        *sorted({words for key, words in own.unknowns.items() if key not in other.unknowns}),
    ]


def _key(words: str, value: object) -> str:
    return hashlib.sha256(repr((words, value)).encode()).hexdigest()[:24]

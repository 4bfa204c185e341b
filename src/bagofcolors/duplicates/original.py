"""Which of two copies came first. More pixels, or sharper ones, do not show it: any upscaler adds both."""

import math
from typing import NamedTuple

from bagofcolors.containers.contents import Contents, lacking
from bagofcolors.duplicates.evidence import ContentEvidence, Lead, PixelComparison, Traces
from bagofcolors.duplicates.framing import Framing
from bagofcolors.duplicates.removable import content_loss

EVEN_SPREAD = 0.25  # between the 0.5 of a JPEG's source and the most that any other picture gives
CROWDING = 0.7
EXACT = 0.35  # levels; no more than rounding in another order gives
STEP_RATIO = 2  # on one grid of blocks, nearer steps leave the same traces either way
GUESS = "Nothing shows which came first; it"


class Version(NamedTuple):
    """One of the two files."""

    size: tuple[int, int]
    contents: Contents
    tiny: bool = False
    preference: int = 0  # the lower, the more its folder is wanted


class Precedence(NamedTuple):
    side: int
    why: str
    doubt: int  # the higher, the less the reason weighs


def precedence(
    versions: tuple[Version, Version], found: PixelComparison, role: Framing | None
) -> Precedence | None:
    """None if nothing in the files tells. `role` is what the index takes the first to be to the second."""
    spare = (
        content_loss(content_evidence(versions[1], versions[0], found.swapped())) is None,
        content_loss(content_evidence(*versions, found)) is None,
    )
    resaved = found.kinship == "resaved"

    def merits(side: int) -> list[tuple[float, str]]:
        """The weightiest first."""
        (size, contents, tiny, preference), other = versions[side], versions[1 - side]
        own_role = None if resaved else role and (role.reversed() if side else role)
        source = _coding_shows_source(versions[side], other, found.traces[side], found.traces[1 - side])
        if found.same_pixels:  # no lossy encoder keeps every pixel
            source = not contents.lossless

        def has(lead: Lead) -> bool:
            return found.leads.get(lead) == side

        # A camera's own file with a thing that its twin lacks was not stamped: the twin was retouched.
        retouched = size == other.size and other.contents.camera and not contents.camera
        return [
            (not tiny, "Its copies are thumbnails."),
            (not contents.damaged, "It is whole, and a copy of it does not end as it should."),
            (has("unstamped") and not retouched, "It has nothing stamped on it or hidden."),
            (has("unframed"), "It is the picture itself, with nothing added around it."),
            (has("whole"), "It shows the whole picture."),
            (own_role is not Framing.CROP, "It shows the whole picture."),
            (contents.format == "RAW", "It is the camera's RAW file."),
            (own_role is not Framing.PADDED, "It is the picture itself, with nothing added around it."),
            (contents.hdr, "It has high dynamic range."),
            (has("color"), "It has the picture's colours."),
            (has("transparency"), "It has the picture's transparency."),
            (
                all(spare) and -preference,
                "It is in a folder that you prefer, and holds the same as its copies.",
            ),
            (_has_recorded_size(versions[side], other), "It has the size that the camera recorded."),
            (has("detail"), "It has the most real detail."),
            (source, "The way that its copies are coded shows that they were made from it."),
            (bool(contents.camera) + bool(contents.taken), "It has the camera's metadata."),
            (spare[1 - side], "It holds all that its copies do, and more."),
            (has("unmarked"), "Its copy seems to have something faint stamped on it or hidden."),
            (has("richer"), "Its copies have less fine detail, as after enlarging or compressing it."),
            (contents.deep + contents.wide, "It has the deepest or widest colours."),
            (resaved and not lacking(other.contents, contents), "It has the most metadata."),
            (math.prod(size), f"{GUESS} has the most pixels."),
            (resaved and contents.format != "WebP", f"{GUESS} is not the WebP, which is made for export."),
            (resaved and contents.lossless, f"{GUESS} is stored without loss."),
        ]

    for doubt, ((ours, why), (theirs, _)) in enumerate(zip(merits(0), merits(1), strict=True)):
        if ours != theirs:
            return Precedence(int(theirs > ours), why, doubt)
    return None


def content_evidence(kept: Version, copy: Version, found: PixelComparison) -> ContentEvidence:
    """The kept file is side 0."""
    return ContentEvidence(
        same_bytes=False,
        kinship=found.kinship,
        raw="RAW" in (kept.contents.format, copy.contents.format),
        kept_whole=kept.contents.whole,
        holdings=tuple(lacking(copy.contents, kept.contents)),
        larger=copy.size[0] > kept.size[0] or copy.size[1] > kept.size[1],
        same_pixels=found.same_pixels,
        lossless=copy.contents.lossless,
        derived=_is_derived(kept, copy, *found.traces),
        traces=found.traces[1],
    )


def _is_derived(kept: Version, copy: Version, kept_traces: Traces, copy_traces: Traces) -> bool:
    """Whether the copy's coding, or else the camera's metadata, shows that it was made from the kept file."""
    if _coding_shows_source(kept, copy, kept_traces, copy_traces):
        return True
    if _coding_shows_source(copy, kept, copy_traces, kept_traces):
        return False
    # No program gives a picture a camera, and a reduced copy often keeps the size that the camera recorded.
    untouched = kept.contents.camera and kept.contents.shot_size in ([], sorted(kept.size))
    smaller = copy.size != kept.size
    return bool(untouched and (not copy.contents.camera or (smaller and _has_recorded_size(kept, copy))))


def _coding_shows_source(source: Version, made: Version, source_traces: Traces, traces: Traces) -> bool:
    rounded_from_it = (traces.spread or 0) >= EVEN_SPREAD
    bears_its_steps = (source_traces.crowding or 0) >= CROWDING
    if source.size != made.size:
        exact = traces.resizing_error is not None and traces.resizing_error < EXACT
        # A gradient can be resized exactly either way, and an enlargement can often be reduced again.
        one_way = (source_traces.resizing_error or 0) >= EXACT or (
            made.size > source.size and traces.resizing_error == 0
        )
        return rounded_from_it or bears_its_steps or (exact and one_way)
    steps, made_steps = sum(source.contents.steps), sum(made.contents.steps)
    return (rounded_from_it and made_steps >= STEP_RATIO * steps) or (
        bears_its_steps and steps >= STEP_RATIO * made_steps
    )


def _has_recorded_size(version: Version, other: Version) -> bool:
    return version.contents.shot_size == other.contents.shot_size == sorted(version.size)

"""All that a file holds besides its 8-bit sRGB pixels: what its container says, and what decoding shows."""

import hashlib
import os
import sys
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageSequence

from bagofcolors.containers import dates, formats, jpeg, metadata, spans
from bagofcolors.containers.contents import Contents
from bagofcolors.core.errors import BocError
from bagofcolors.images.decode import stored_frame
from bagofcolors.images.failures import TransientImageError
from bagofcolors.images.frame import Frame
from bagofcolors.images.profiles import to_srgb
from bagofcolors.images.render import OPAQUE, blendable

_PROBE = np.mgrid[0:256:51, 0:256:51, 0:256:51].T.reshape(1, -1, 3).astype(np.uint8)
_SAME_LEVELS = 8  # by which colours may differ and still count as one
_LOSSY_BLOCK = 16  # pixels; a lossy encoder fills each transparent block with whatever colour is cheapest
_MOST_LABELS = 128  # a palette with more colours in use is a reduced photo's, and its numbers mean nothing
_FILLER = (127, 128)  # the grey that libjpeg paints where data has run out


def read_contents(path: str | bytes | os.PathLike[str]) -> Contents:
    """Raises OSError if the file cannot be read just now."""
    with formats.open_regular(path) as file:
        contents = metadata.survey(file)
        contents.taken = dates.captured_in(file)
        if contents.format == "RAW":
            return contents
        try:
            _inspect_pixels(os.fsdecode(path), file, contents)
        except TransientImageError as error:
            raise OSError(str(error)) from error
        except BocError:
            contents.whole = False
            contents.unknown("parts that cannot be inspected", spans.digest(file))
    return contents


def _inspect_pixels(path: str, file: IO[bytes], contents: Contents) -> None:
    """One frame at a time: a thread that waited for memory while holding some could wait for ever."""
    with stored_frame(path, 1) as frame:
        _note_colours(frame, contents)
        image = frame.image
        ends_in_filler = contents.format == "JPEG" and contents.whole and _has_filler_at_edge(image)
        shown = _digest(image) if ends_in_filler else None
        needs_samples = image.has_transparency_data or image.mode in ("P", "CMYK", "LAB")
        if needs_samples and image.size == frame.size:
            _note_samples(image, contents)
            needs_samples = False
        if contents.frames > 1 and contents.format in ("PNG", "WebP") and image.has_transparency_data:
            for later in ImageSequence.Iterator(Image.open(file, formats=[contents.format.upper()])):
                _note_samples(later, contents)
    if shown:  # only a decoder that ran out of data would take any that is added
        file.seek(0)
        with stored_frame(jpeg.with_longer_scans(file.read()), 1) as frame:
            contents.note_end(_digest(frame.image) == shown)
    if needs_samples:
        with stored_frame(path, sys.maxsize) as frame:
            _note_samples(frame.image, contents)


def _note_colours(frame: Frame, contents: Contents) -> None:
    contents.hdr = contents.wide = bool(frame.hdr)
    if frame.profile and Image.getmodebase(frame.image.mode) != "L":
        shown = np.asarray(to_srgb(Image.fromarray(_PROBE), frame.profile))
        if shift := np.abs(shown.astype(int) - _PROBE).max():
            contents.profile = hashlib.sha256(shown.tobytes()).hexdigest()[:16]
            contents.wide |= bool(shift > _SAME_LEVELS)


def _note_samples(image: Image.Image, contents: Contents) -> None:
    """What the numbers in the file tell, and the colours on a screen do not."""
    if image.mode in ("CMYK", "LAB"):
        contents.hold(f"{image.mode} colours", _digest(image), image.info.get("icc_profile"))
    if image.mode in ("P", "PA") and contents.frames == 1 and image.getcolors(_MOST_LABELS):
        contents.hold("numbered colours, which may be labels", _digest(image))
    if image.has_transparency_data:
        image = blendable(image)
        alpha = image.getchannel("A")
        levels = alpha.histogram()
        contents.transparent |= any(levels[:OPAQUE])
        if not any(levels[:OPAQUE]) and all(levels[OPAQUE:]) and contents.lossless:
            contents.hold(
                "a pattern in its alpha channel", _digest(alpha)
            )  # some generators put prompts there
        if levels[0] and _hides_picture(np.asarray(image), contents.lossless):
            contents.hold("a picture under its transparent parts", _digest(image))


def _hides_picture(samples: NDArray[np.uint8], lossless: bool) -> bool:
    """Whether the colours vary where alpha is 0: anywhere, or in a lossy file within one block."""
    if lossless:
        return bool(np.ptp(samples[samples[..., -1] == 0], axis=0).max() > _SAME_LEVELS)
    rows, columns = (side // _LOSSY_BLOCK for side in samples.shape[:2])
    whole = samples[: rows * _LOSSY_BLOCK, : columns * _LOSSY_BLOCK]
    blocks = whole.reshape(rows, _LOSSY_BLOCK, columns, _LOSSY_BLOCK, samples.shape[2]).swapaxes(1, 2)
    hidden = blocks[~blocks[..., -1].any(axis=(2, 3))]
    return bool(np.ptp(hidden, axis=(1, 2)).max(initial=0) > 4 * _SAME_LEVELS)


def _has_filler_at_edge(image: Image.Image) -> bool:
    """So it is in a JPEG that has lost bytes from its middle, up to its end or its next restart marker."""
    edge = np.asarray(image.crop((image.width - 1, 0, image.width, image.height))).reshape(image.height, -1)
    return bool(np.isin(edge, _FILLER).all(axis=1).any())


def _digest(image: Image.Image) -> bytes:
    return hashlib.sha256(image.tobytes()).digest()

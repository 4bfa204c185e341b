"""Of two files with all of the same picture: which was made from the other, and which can be spared."""

from dataclasses import dataclass

import numpy as np

from bagofcolors.arrays import Bytes
from bagofcolors.duplicates import detail
from bagofcolors.duplicates.aligning import Laid
from bagofcolors.duplicates.residuals import Residuals
from bagofcolors.duplicates.verdict import Verdict
from bagofcolors.images.inventory import Contents


@dataclass(frozen=True)
class WeighingRules:
    """Bounds on the measures of `detail`. Where none is met nothing leads, and nothing is spare."""

    plain_gain: float = 1.045  # the sharpest usual filter leaves a reduction this much softer than its source
    likely_gain: float = 1.025
    enlarged_gain: float = 1.0
    sharpened_gain: float = 0.92  # below it, a reduction with real detail beyond it was sharpened
    real_beyond: float = 0.1  # an enlargement has a fifth of this, unless its picture is very smooth
    softer_gain: float = 0.93  # between files of one size
    inherited: float = 0.2  # the `remoteness` below which a picture was made from the JPEG
    explained: float = 1.6  # the most that is `unexplained` in a file with nothing of its own
    same_brightness: float = 1.5  # levels by which two decoders of one file differ
    same_color: float = 3.0


RULES = WeighingRules()


def weigh_sizes(verdict: Verdict, contents: tuple[Contents, Contents], large: Bytes, laid: Laid) -> None:
    """Fill in the verdict on a smaller file, side 0, and the `large` picture that is laid on it."""
    gain, beyond = detail.spectra(laid.first, large) or (RULES.likely_gain, 0)
    own = detail.blocks(laid.first, laid.second, contents[0])
    explained, real = own is None or own.unexplained <= RULES.explained, beyond >= RULES.real_beyond
    if _is_inherited(laid.first, laid.second, contents[0]) or (
        contents[1].lossless and detail.is_interpolated(laid.first, large)
    ):
        verdict.leads["source"] = 0
        return
    if gain >= RULES.plain_gain and (explained or real):
        verdict.leads["detail"] = 1
    elif (gain >= RULES.likely_gain and explained) or (gain <= RULES.sharpened_gain and real):
        verdict.leads["source"] = 1
    elif gain < RULES.enlarged_gain and not real:
        verdict.leads["source"] = 0
    if explained and 1 in verdict.leads.values():
        verdict.spare = [0]


def weigh_equals(verdict: Verdict, contents: tuple[Contents, Contents], left: Residuals, laid: Laid) -> None:
    """Fill in the verdict on two files of the same size."""
    if np.array_equal(laid.first, laid.second):
        verdict.spare = [0, 1]
        if contents[0].lossless != contents[1].lossless:  # no lossy encoder keeps every pixel
            verdict.leads["source"] = int(contents[0].lossless)
        return
    ours, theirs = detail.blocks(*laid[:2], contents[0]), detail.blocks(laid.second, laid.first, contents[1])
    if ours is None or theirs is None:
        return
    pairs = ours, theirs
    source = [
        _is_inherited(laid.first, laid.second, contents[0]),
        _is_inherited(laid.second, laid.first, contents[1]),
    ]
    saved = [bool(contents[n].steps) and not source[n] and detail.is_saved_from(pairs[n]) for n in (0, 1)]
    gain, _ = detail.spectra(laid.first, laid.second) or (1, 0)
    signs = (  # each is positive if the first is the source
        source[0] - source[1] + saved[1] - saved[0],
        -detail.richer(theirs) if contents[1].steps else detail.richer(ours),
        (gain < RULES.softer_gain) - (1 / gain < RULES.softer_gain),
    )
    if sign := next(filter(None, signs), 0):
        verdict.leads["source"] = int(sign < 0)
    for side in {0, 1} - {verdict.leads.get("source")}:
        if contents[side].steps:
            spare = saved[side]
        elif contents[side].lossless:
            same = left.fine.max() <= RULES.same_brightness and left.chroma.max() <= RULES.same_color
            spare = bool(source[1 - side] and same)
        else:  # HEIC is what cameras write; the other lossy formats are what pictures are converted to
            spare = contents[side].format != "HEIF" and pairs[side].unexplained <= RULES.explained
        verdict.spare += [side] * spare


def have_separate_grain(contents: tuple[Contents, Contents], laid: Laid) -> bool:
    """Whether two pictures of one size are two exposures, whose sensor noise differs."""
    ours = detail.blocks(laid.first, laid.second, contents[0])
    if ours is None or detail.richer(ours):  # then the one's noise is its compression's
        return False
    return detail.separate_grain(ours, detail.steps_of(contents[1])) > 1


def _is_inherited(own: Bytes, other: Bytes, contents: Contents) -> bool:
    """Whether the other picture was made from this file, if it is a JPEG."""
    remoteness = detail.remoteness(own, other, contents) if contents.steps else None
    return remoteness is not None and remoteness < RULES.inherited

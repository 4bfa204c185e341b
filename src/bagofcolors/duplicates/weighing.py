"""Of two files with all of the same picture: which was made from the other, and which can be spared."""

from dataclasses import dataclass

import numpy as np

from bagofcolors.core.arrays import Bytes
from bagofcolors.duplicates.verdict import Verdict
from bagofcolors.images.inventory import Contents
from bagofcolors.matching import spectra
from bagofcolors.matching.alignment import Laid
from bagofcolors.matching.residuals import Residuals


@dataclass(frozen=True)
class WeighingRules:
    """Bounds on the measures of `detail`. Where none is met nothing leads, and nothing is spare."""

    plain_gain: float = 1.045  # the sharpest usual filter leaves a reduction this much softer than its source
    reduced_gain: float = 0.98  # the least, unless the reduction was sharpened
    enlarged_gain: float = 1.0
    blown_up_gain: float = 0.65  # less than sharpening gives: the larger was made from a still smaller one
    real_beyond: float = 0.1  # an enlargement has a fifth of this, unless its picture is very smooth
    hollow_beyond: float = 0.035
    softer_gain: float = 0.93  # between files of one size
    inherited: float = 0.2  # the `remoteness` below which a picture was made from the JPEG
    reduced: float = 0.235  # and above which it was not, if the JPEG's steps are large enough to tell
    least_step: float = 2.0
    step_margin: float = 1.1  # by which they must exceed the larger file's, reduced to the same size
    explained: float = 1.6  # the most that is `unexplained` in a file with nothing of its own
    same_brightness: float = 1.5  # levels by which two decoders of one file differ
    same_color: float = 3.0


RULES = WeighingRules()


def weigh_sizes(verdict: Verdict, contents: tuple[Contents, Contents], large: Bytes, laid: Laid) -> None:
    """Fill in the verdict on a smaller file, side 0, and the `large` picture that is laid on it."""
    measured, own = spectra.spectra(laid.first, large), spectra.blocks(laid.first, laid.second, contents[0])
    gain, beyond = measured or (1, 0)
    remoteness = spectra.remoteness(laid.first, laid.second, contents[0]) if contents[0].steps else None
    inherited = remoteness is not None and remoteness < RULES.inherited
    if inherited or (contents[1].lossless and spectra.is_interpolated(laid.first, large)):
        verdict.leads["source"] = 0
        return
    perhaps_inherited = remoteness is not None and remoteness < RULES.reduced
    explained = own is None or own.unexplained <= RULES.explained
    real, hollow = beyond >= RULES.real_beyond, 0 < beyond < RULES.hollow_beyond
    # Had the larger been made from this JPEG, and not been saved too roughly, it would have shown as that.
    ours, theirs = (spectra.coarse_step(side) for side in contents)
    visible = ours >= max(RULES.least_step, theirs * len(laid.first) / len(large) * RULES.step_margin)
    reduced = visible and (remoteness or 0) >= RULES.reduced and explained
    reduced = reduced and (real or gain >= RULES.reduced_gain)
    plain = gain >= RULES.plain_gain and (explained or real) and (reduced or not hollow)
    if gain < RULES.blown_up_gain:
        verdict.leads["detail"] = 0
    elif plain or reduced or measured is None:
        verdict.leads["detail" if plain else "source"] = 1
        verdict.spare = [0] * explained
    elif hollow or (not real and (gain < RULES.enlarged_gain or perhaps_inherited)):
        verdict.leads["source"] = 0


def weigh_equals(verdict: Verdict, contents: tuple[Contents, Contents], left: Residuals, laid: Laid) -> None:
    """Fill in the verdict on two files of the same size."""
    if np.array_equal(laid.first, laid.second):
        verdict.spare = [0, 1]
        if contents[0].lossless != contents[1].lossless:  # no lossy encoder keeps every pixel
            verdict.leads["source"] = int(contents[0].lossless)
        return
    ours, theirs = (
        spectra.blocks(*laid[:2], contents[0]),
        spectra.blocks(laid.second, laid.first, contents[1]),
    )
    if ours is None or theirs is None:
        return
    pairs = ours, theirs
    source = [
        _is_inherited(laid.first, laid.second, contents[0]),
        _is_inherited(laid.second, laid.first, contents[1]),
    ]
    saved = [bool(contents[n].steps) and not source[n] and spectra.is_saved_from(pairs[n]) for n in (0, 1)]
    gain, _ = spectra.spectra(laid.first, laid.second) or (1, 0)
    signs = (  # each is positive if the first is the source
        source[0] - source[1] + saved[1] - saved[0],
        -spectra.richer(theirs) if contents[1].steps else spectra.richer(ours),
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
    ours = spectra.blocks(laid.first, laid.second, contents[0])
    if ours is None or spectra.richer(ours):  # then the one's noise is its compression's
        return False
    return spectra.separate_grain(ours, spectra.steps_of(contents[1])) > 1


def _is_inherited(own: Bytes, other: Bytes, contents: Contents) -> bool:
    """Whether the other picture was made from this file, if it is a JPEG."""
    remoteness = spectra.remoteness(own, other, contents) if contents.steps else None
    return remoteness is not None and remoteness < RULES.inherited

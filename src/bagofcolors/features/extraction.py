"""A decoded picture to its description."""

import math
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from PIL import Image

from bagofcolors.core.arrays import Array, Bytes, Floats, Integers
from bagofcolors.core.errors import UsageError
from bagofcolors.core.options import Settings
from bagofcolors.features import histogram
from bagofcolors.features.description import GREY_SIDE, Basics, ColorCounts, Description, Features
from bagofcolors.features.model import Model
from bagofcolors.features.palette import Palette
from bagofcolors.features.places import SCALE_STEPS, pack_places, unpack_places
from bagofcolors.features.preview import encode_preview
from bagofcolors.features.subject import subject_counts
from bagofcolors.images.decode import ImageSource, Picture, Region, decode

if TYPE_CHECKING:
    from bagofcolors.features.hamming import HammingEmbedding
    from bagofcolors.features.vocabulary import Vocabulary

MOST_ENLARGEMENT = 2.5  # beyond it, a small picture's finest keypoints are its interpolation's
PACKABLE_AREA = 640 * 480  # pixels, of which packed places hold the finest keypoints with no shift
_OPPONENT = np.array([[1, -1, 0], [1, 1, -2], [1, 1, 1]]) / np.sqrt([[2], [6], [3]]) / 255


class Prepared(NamedTuple):
    """A picture, with what several channels need of it."""

    picture: Picture
    small: Bytes  # the pixels that the global signature counts
    alpha: Array | None  # their visibility
    gains: Floats  # the contrast stretch, by brightness


class KeypointBudget(NamedTuple):
    """How hard keypoints are sought. Features found under any budget share the model's vocabulary."""

    area: int  # pixels; a smaller picture is enlarged towards it
    keypoints: int
    scale_shift: int = 0  # see `pack_places`

    @classmethod
    def of(cls, settings: Settings, effort: int = 1) -> Self:
        """The model's own, with `effort` times its keypoints."""
        return cls(settings.area, effort * settings.keypoints)

    @classmethod
    def for_area(cls, area: int, keypoints: int) -> Self:
        """With the shift that so many pixels need."""
        return cls(area, keypoints, max(0, math.ceil(SCALE_STEPS / 2 * math.log2(area / PACKABLE_AREA))))


class Patches(NamedTuple):
    """Keypoints before the vocabulary has seen them, the best first."""

    places: Integers
    descriptors: Bytes
    histograms: Bytes


def read(source: ImageSource, model: Model, local: bool, region: Region | None = None) -> Picture:
    """Decode once, at the size that the larger of the wanted channels needs."""
    return decode(source, model.settings.area if local else histogram.PIXELS, region)


def prepare(picture: Picture, settings: Settings) -> Prepared:
    small = histogram.shrink(picture.pixels)
    alpha = None if picture.alpha is None else histogram.shrink(picture.alpha)
    if alpha is not None and alpha.sum() < 255:
        alpha = None  # with nothing visible, it is the white page that it looks like
    gains = histogram.stretch_gains(small, alpha) if settings.stretch else histogram.NO_STRETCH
    return Prepared(picture, small, alpha, gains)


def basics(image: Prepared) -> Basics:
    picture = image.picture
    grey = Image.fromarray(image.small).convert("L").resize((GREY_SIDE, GREY_SIDE), Image.Resampling.BILINEAR)
    return Basics(*picture.box[2:], picture.captured, picture.raw, np.asarray(grey))


def count_colors(image: Prepared, palette: Palette) -> ColorCounts:
    _, small, alpha, gains = image
    true_labels = histogram.label_pixels(small, palette)
    counts = (
        histogram.count_labels(histogram.label_pixels(small, palette, gains), len(palette), alpha),
        histogram.count_labels(true_labels, len(palette), alpha),
        subject_counts(true_labels, palette, alpha),
    )
    return ColorCounts(*(np.ceil(values - 0.01).astype(np.uint16) for values in counts))


def find_features(
    image: Prepared, model: Model, assignments: int | None = None, budget: KeypointBudget | None = None
) -> Features:
    """For storing or, given the `assignments` of each keypoint, for asking."""
    patches = find_patches(image.picture, model.palette, model.settings, image.gains, budget)
    return encode(patches, model, assignments)


def describe(
    picture: Picture | Prepared, model: Model, local: bool, assignments: int | None = None, effort: int = 1
) -> Description:
    """Its colours and, if `local`, its keypoints: `effort` times as many as the model stores."""
    return describe_within(
        picture, model, KeypointBudget.of(model.settings, effort) if local else None, assignments
    )


def describe_within(
    picture: Picture | Prepared, model: Model, budget: KeypointBudget | None, assignments: int | None = None
) -> Description:
    """Its colours and, given a budget, its keypoints as `find_features` gives them."""
    image = picture if isinstance(picture, Prepared) else prepare(picture, model.settings)
    features = find_features(image, model, assignments, budget) if budget else Features.empty()
    stretched, true, subject = count_colors(image, model.palette)
    return Description(
        **vars(basics(image)),
        counts=stretched,
        true_counts=true,
        subject_counts=subject,
        features=features,
        preview=encode_preview(image.small) if budget else b"",
    )


def local_signature(image: ImageSource, model: Model | None = None) -> tuple[Floats, Integers, Integers]:
    """An image's keypoints, with the visual word and the 64-bit signature of each.

    `image` is a path, a file's bytes, a Pillow image or an array; `model` is the default one unless given.
    Keypoints are rows of x, y, σ (pixels of the upright, full-size image) and angle (radians, from x
    towards y), as an index keeps them: to about a thousandth of a side.
    """
    model = model or Model.load()
    if not model.settings.words:
        raise UsageError("That model is colour-only; train one with words.")
    picture = read(image, model, True)
    words, signatures, places = describe(picture, model, True, assignments=1).features
    return unpack_places(places, picture.height, picture.width), words, signatures


def find_patches(
    picture: Picture,
    palette: Palette,
    settings: Settings,
    gains: Floats | None = None,
    budget: KeypointBudget | None = None,
) -> Patches:
    # These load Numba, which colour alone does without.
    from bagofcolors.features.hamming import local_histograms
    from bagofcolors.features.labelling import luma
    from bagofcolors.features.sift import sift

    budget = budget or KeypointBudget.of(settings)
    if gains is None:
        gains = prepare(picture, settings).gains
    image = Image.fromarray(luma(picture.pixels))
    factor = min((budget.area / (image.width * image.height)) ** 0.5, MOST_ENLARGEMENT)
    size = (round(image.width * factor), round(image.height * factor)) if factor > 1.1 else image.size
    grey = np.asarray(image.resize(size, Image.Resampling.BICUBIC), np.float32)
    slope = float(np.diff(gains * np.arange(256)).max())  # a dull picture keeps its keypoints
    grey *= slope / 255
    channels = None
    if settings.descriptor == "opponent":
        pixels = np.asarray(Image.fromarray(picture.pixels).resize(size, Image.Resampling.BICUBIC))
        channels = np.ascontiguousarray(np.einsum("ck,yxk->cyx", _OPPONENT, pixels), np.float32)
    keypoints, descriptors = sift(grey, budget.keypoints, settings.contrast, channels)
    places = pack_places(keypoints, size[1], size[0], budget.scale_shift)
    back = image.width / size[0]  # to the picture's own pixels
    keypoints[:, :2] = (keypoints[:, :2] + 0.5) * back - 0.5
    keypoints[:, 2] *= back
    labels = histogram.label_pixels(picture.pixels, palette, gains)
    return Patches(places, descriptors, local_histograms(labels, keypoints, len(palette)))


def encode(patches: Patches, model: Model, assignments: int | None = None) -> Features:
    """Words and signatures: sorted by word for storing or, given `assignments`, by keypoint for asking."""
    vocabulary, embedding = _quantizers(model)
    rows, words = vocabulary.assign(patches.descriptors, assignments or 1)
    signatures = embedding.sign(patches.descriptors[rows], patches.histograms[rows], words)
    features = Features(words, signatures, patches.places[rows])
    return features if assignments else features.by_word()


@lru_cache(2)
def _quantizers(model: Model) -> "tuple[Vocabulary, HammingEmbedding]":
    """Kept between pictures, since each lays out its matrices for the kernels on first use."""
    from bagofcolors.features.hamming import HammingEmbedding
    from bagofcolors.features.vocabulary import Vocabulary

    arrays = model.arrays
    embedding = HammingEmbedding(arrays["rotation"], arrays["color_rows"], arrays["medians"])
    return Vocabulary(arrays["cells"], arrays["centres"]), embedding

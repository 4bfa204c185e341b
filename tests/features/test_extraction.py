import numpy as np
import pytest
from PIL import ImageOps

from bagofcolors import Model, color_histogram, local_signature
from bagofcolors.core.options import Settings
from bagofcolors.features import extraction, histogram
from bagofcolors.features.model import DEFAULT_MODEL
from bagofcolors.features.places import pack_places, unpack_places
from tests.drawn import scene


@pytest.fixture(scope="module")
def model():
    return Model.load()


def describe(image, model):
    return extraction.describe(extraction.read(image, model, True), model, True)


def test_the_default_model_is_small_and_has_the_default_settings(model):
    assert DEFAULT_MODEL.stat().st_size <= 15_000_000
    assert model.settings == Settings()


def test_labels_equal_their_numpy_twin(model):
    image = np.random.default_rng(0).integers(30, 200, (40, 50, 3), np.uint8)
    gains = histogram.stretch_gains(image)
    red, green, blue = np.moveaxis((image * gains[image.max(axis=2)][..., None] + 0.5).astype(int) // 4, 2, 0)
    assert (
        histogram.label_pixels(image, model.palette, gains) == model.palette.table[red, green, blue]
    ).mean() > 0.999


def test_the_stretch_spans_the_range_but_by_five_at_most():
    def stretched(low, high):
        ramp = np.arange(low, high + 1, dtype=np.uint8)
        return histogram.stretch_gains(np.repeat(ramp, 3).reshape(1, -1, 3))[ramp] * ramp

    assert stretched(50, 150)[[0, -1]] == pytest.approx([0, 255], abs=0.01)
    assert np.ptp(stretched(100, 110)) == pytest.approx(50, abs=0.01)
    assert stretched(90, 90) == pytest.approx([90], abs=0.01)


def test_a_histogram_counts_about_16384_pixels_and_forgives_exposure(model):
    image = np.asarray(scene(1, (400, 300)))
    counts, dim = (color_histogram(pixels, model.palette) for pixels in (image, image // 2))
    assert counts.sum() == pytest.approx(16384, rel=0.01)
    assert np.minimum(counts, dim).sum() > 0.85 * counts.sum()
    assert (
        np.minimum(counts, color_histogram(image // 2, model.palette, stretch=False)).sum()
        < 0.5 * counts.sum()
    )


def test_places_come_back_to_within_their_steps():
    keypoints = np.random.default_rng(0).uniform((0, 0, 1.2, 0), (639, 479, 50, 6.2), (500, 4))
    back = unpack_places(pack_places(keypoints, 480, 640), 480, 640)
    np.testing.assert_allclose(back[:, :2], keypoints[:, :2] + 0.5, atol=0.32)
    np.testing.assert_allclose(back[:, 2], keypoints[:, 2], rtol=0.045)
    np.testing.assert_allclose(back[:, 3], keypoints[:, 3], atol=0.05)


def test_stored_features_can_be_mirrored(model):
    image = scene(2, (641, 449))
    words, signatures, places = describe(image, model).features.mirrored()
    seen = describe(ImageOps.mirror(image), model).features
    ours, theirs = np.nonzero((words[:, None] == seen.words) & (places[:, None] == seen.places))
    assert len(ours) > 0.7 * len(words)
    assert np.bitwise_count(signatures[ours] ^ seen.signatures[theirs]).mean() < 2


def test_local_signatures_need_no_index():
    keypoints, words, signatures = local_signature(np.asarray(scene(3)))
    assert len(keypoints) == len(words) == len(signatures) > 200
    assert (keypoints[:, :2] < (240, 180)).all()
    assert 24 < np.bitwise_count(signatures).mean() < 40  # medians split each bit about evenly

"""Two files of one frame, without an index: what is lost without either, and which came first."""

import io
import os

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw, ImageFilter, ImageFont
from PIL.ExifTags import Base

from bagofcolors.duplicates.comparisons import evidence_of_files
from bagofcolors.duplicates.kinship import compare
from bagofcolors.duplicates.original import Version, precedence
from bagofcolors.duplicates.pictures import PictureFile, RecentPictures
from bagofcolors.duplicates.removable import content_loss
from bagofcolors.images.decode import decode
from bagofcolors.images.inspection import read_contents
from bagofcolors.images.profiles import profile_for_primaries
from bagofcolors.matching.geometry import whole_transform
from benchmarks import edits, pages
from tests.duplicates.making import exif, grainy, photo

FILTERS = Image.Resampling


@pytest.fixture
def save(tmp_path):
    def call(image, name, **options):
        image.save(tmp_path / name, **options)
        return tmp_path / name

    return call


def sized(path):
    picture = decode(path, 1)
    return os.fspath(path), (picture.width, picture.height)


def loss(kept, copy):
    kept, copy = sized(kept), sized(copy)
    return content_loss(evidence_of_files(kept, copy, whole_transform(np.eye(2), kept[1], copy[1])))


def leader(*paths):
    """The path that came first, or None if nothing tells; and the kinship."""
    files = [PictureFile(*sized(path), read_contents(path), RecentPictures()) for path in paths]
    found = compare(*files, whole_transform(np.eye(2), files[0].size, files[1].size))
    decided = precedence(tuple(Version(file.size, file.contents) for file in files), found, None)
    return decided and paths[decided.side], found.kinship


def upscaled(image, factor):
    """Sharpened and with grain, as a learnt upscaler leaves it."""
    return grainy(edits.scaled(image, factor).filter(ImageFilter.UnsharpMask(1.2, 70, 0)), 0, 2)


@pytest.mark.parametrize("method", [FILTERS.LANCZOS, FILTERS.BICUBIC, FILTERS.BILINEAR, FILTERS.HAMMING])
@pytest.mark.parametrize(("size", "quality"), [((337, 225), 75), ((90, 60), 90)])
def test_a_reduced_jpeg_shows_its_source_without_any_metadata(save, method, size, quality):
    source = save(photo("coffee"), "a.jpg", quality=92)
    assert loss(source, save(Image.open(source).resize(size, method), "b.jpg", quality=quality)) is None


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_copy_is_judged_on_the_blocks_that_it_is_stored_in(save, orientation):
    tags = Image.Exif()
    tags[Base.Orientation] = orientation
    source = save(photo(), "a.jpg", quality=92, exif=tags)
    assert loss(source, save(edits.scaled(Image.open(source), 0.7), "b.jpg", exif=tags)) is None


@pytest.mark.parametrize("name", ["master.jpg", "master.png", "master.tif", "master.webp"])
@pytest.mark.parametrize(("side", "factor"), [(300, 1.25), (300, 2), (90, 5.7)])
@pytest.mark.parametrize("enlarge", [upscaled, edits.scaled])
def test_a_master_never_gives_way_to_its_enlargement(save, name, side, factor, enlarge):
    master = save(edits.scaled(photo(), side / 451), name, quality=90)
    assert loss(save(enlarge(Image.open(master), factor), "large.jpg", quality=95), master)


@pytest.mark.parametrize("factor", [1.25, 1.5, 2])
@pytest.mark.parametrize("method", [FILTERS.NEAREST, FILTERS.BICUBIC])
def test_a_master_leads_a_lossless_enlargement_that_could_be_undone(save, factor, method):
    image = photo().crop((0, 0, 360, 270))
    large = save(image.resize((int(360 * factor), int(270 * factor)), method), "large.png")
    master = save(image, "master.png")
    assert loss(large, master) and leader(large, master)[0] == master


def test_a_lossless_file_stays_beside_a_larger_jpeg_of_its_source_even_a_cameras(save):
    master = save(edits.scaled(photo(), 0.8), "master.tif")
    assert "without loss" in loss(save(photo(), "web.jpg", quality=85, exif=exif()), master)


def test_a_lossless_reduction_gives_way_only_where_something_shows_its_source(save):
    for name, tags, spare in (
        ("camera.jpg", exif(), True),
        ("bare.jpg", b"", False),
        ("bare.png", b"", True),
    ):
        source = save(photo(), name, quality=92, exif=tags)
        small = save(Image.fromarray(np.asarray(edits.scaled(Image.open(source), 0.6))), "small.png")
        assert (loss(source, small) is None) == spare, name


def test_of_two_jpegs_of_nearly_one_quality_neither_is_shown_to_be_the_source(save):
    source = save(photo(), "a.jpg", quality=92)
    again = save(Image.open(source), "b.jpg", quality=90)
    assert loss(source, again) and loss(again, source)


def spot(pixels, sigma, x=0.8, y=0.2):
    rows, columns = np.ogrid[: pixels.shape[0], : pixels.shape[1]]
    squared = (rows - y * pixels.shape[0]) ** 2 + (columns - x * pixels.shape[1]) ** 2
    return np.exp(-squared / (2 * sigma**2))[..., None]


RETOUCHES = {
    "denoised": lambda pixels: cv2.bilateralFilter(pixels, 7, 14, 3),
    "smoothed in one place": lambda pixels: (
        pixels
        + np.minimum(2 * spot(pixels, 50, 0.5, 0.5), 1)
        * (cv2.bilateralFilter(pixels, 9, 15, 4) - 1.0 * pixels)
    ),
    "dust": lambda pixels: pixels * (1 - 0.05 * spot(pixels, 5, 0.96, 0.8)),
    "dodged": lambda pixels: pixels * (1 + 0.05 * spot(pixels, 40, 0.5, 0.5)),
    "warmer": lambda pixels: pixels * (1.02, 1, 0.98),
    "sharpened": lambda pixels: np.asarray(Image.fromarray(pixels).filter(ImageFilter.UnsharpMask(1, 80, 2))),
    "untouched": lambda pixels: pixels,
}


@pytest.mark.parametrize("kind", RETOUCHES)
@pytest.mark.parametrize("factor", [1, 0.6])
def test_a_retouched_file_and_its_source_both_stay(save, kind, factor):
    source = save(photo(), "a.jpg", quality=95, exif=exif())
    pixels = RETOUCHES[kind](np.asarray(Image.open(source)))
    edit = Image.fromarray(np.rint(pixels).clip(0, 255).astype(np.uint8))
    edit = save(edits.scaled(edit, factor), "b.jpg", quality=90)
    assert (loss(source, edit) is None) == (kind == "untouched")
    assert loss(edit, source)


def test_a_lossy_file_that_states_no_steps_stays(save):
    source = save(photo(), "a.jpg", quality=95, exif=exif())
    assert "retouching" in loss(source, save(edits.scaled(Image.open(source), 0.7), "b.webp", quality=85))


def test_a_webps_noise_is_not_taken_for_detail(save):
    source = save(photo(), "a.jpg", quality=80)
    assert leader(save(Image.open(source), "b.webp", quality=80), source)[0] == source


def test_a_comma_for_a_full_stop_keeps_a_page(save):
    def page(amount):
        image = pages.ticket(np.random.default_rng(0))
        pages.write(image, 600, 330, amount, 15, "black")
        return image

    source = save(page("38.60"), "a.png", exif=exif())
    assert loss(source, save(edits.scaled(page("38.60"), 0.8), "b.jpg")) is None
    assert loss(source, save(edits.scaled(page("38,60"), 0.8), "c.jpg"))


@pytest.mark.parametrize("converted", [False, True])
def test_a_copy_without_its_sources_profile_is_spare(save, converted):
    profile = profile_for_primaries(12)
    source = save(photo("coffee"), "a.jpg", quality=95, icc_profile=profile, exif=exif())
    image = Image.fromarray(np.asarray(Image.open(source)))
    if converted:
        image = ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
    assert loss(source, save(edits.scaled(image, 0.6), "b.jpg", icc_profile=None)) is None


def test_alpha_that_hides_nothing_is_no_difference(save):
    image = photo()
    image.putalpha(Image.fromarray(np.random.default_rng(0).integers(254, 256, (300, 451), np.uint8)))
    assert loss(save(image, "a.png"), save(photo(), "b.jpg", quality=85)) is None


def hidden(cover):
    def call(image):
        box = 130, 80, 220, 150
        image.paste(cover(image.crop(box)), box)

    return call


MARKS = {
    "bar": hidden(lambda part: "black"),
    "blur": hidden(lambda part: part.filter(ImageFilter.GaussianBlur(6))),
    "mosaic": hidden(lambda part: part.resize((5, 4), FILTERS.BOX).resize(part.size, FILTERS.NEAREST)),
    "outlined caption": lambda image: ImageDraw.Draw(image).text(
        (30, 240), "Summer of 2019", "white", ImageFont.load_default(36), stroke_width=2, stroke_fill="black"
    ),
}


@pytest.mark.parametrize("kind", MARKS)
def test_the_picture_with_nothing_hidden_leads(save, kind):
    marked = photo()
    MARKS[kind](marked)
    paths = save(marked, "a.jpg", quality=90), save(photo(), "b.jpg", quality=90)
    assert leader(*paths) == (paths[1], "edited")


@pytest.mark.parametrize("gap", [512, 10**6])
def test_a_whole_file_leads_a_larger_damaged_one_and_never_gives_way_to_it(save, gap):
    damaged, whole = (
        save(photo(), "a.jpg", quality=92, exif=exif()),
        save(edits.scaled(photo(), 0.5), "b.jpg"),
    )
    data = damaged.read_bytes()
    damaged.write_bytes(data[: len(data) * 3 // 4] + data[len(data) * 3 // 4 + gap :])
    assert leader(damaged, whole) == (whole, "edited") and loss(damaged, whole)


def test_two_dates_are_one_picture_only_if_the_pixels_prove_it(save):
    first = save(grainy(photo(), 0), "a.jpg", quality=92, exif=exif())
    later = exif("2021:03:04 07:06:07")
    corrected, shot = (save(grainy(photo(), n), f"{n}.jpg", quality=92, exif=later) for n in (0, 1))
    assert leader(first, corrected) == (None, "resaved") and "DateTimeOriginal" in loss(first, corrected)
    assert leader(first, shot)[1] == "different"

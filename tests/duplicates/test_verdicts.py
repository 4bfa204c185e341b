"""What the files' own pixels say: another picture, an edit, or the same one saved again."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from bagofcolors.duplicates import viewing
from benchmarks import edits, pages
from tests.drawn import scene
from tests.duplicates.making import exif, grainy, photo, through_jpeg


def translucent_mark(image):
    layer = Image.new("RGBA", image.size)
    pages.write(layer, 150, 130, "PROOF", 40, (255, 255, 255, 50))
    return Image.alpha_composite(image.convert("RGBA"), layer).convert("RGB")


COPIES = {
    "smaller": (lambda image: edits.scaled(image, 0.6), "resaved!"),
    "thumbnail": (lambda image: edits.scaled(image, 0.2), "resaved!"),
    "rougher": (lambda image: image, "resaved!"),
    "enlarged": (lambda image: edits.scaled(image, 1.6), "resaved"),
    "cropped": (lambda image: image.crop((40, 30, 400, 280)), "cropped"),
    "stretched": (lambda image: image.resize((400, 240)), "edited"),
    "mirrored": (ImageOps.mirror, "edited"),
    "turned": (lambda image: image.rotate(20, Image.Resampling.BICUBIC, expand=True), "edited"),
    "grey": (lambda image: image.convert("L"), "edited"),
    "brighter": (lambda image: ImageEnhance.Brightness(image).enhance(1.05), "edited"),
    "more saturated": (lambda image: ImageEnhance.Color(image).enhance(1.15), "edited"),
    "blurred": (lambda image: image.filter(ImageFilter.GaussianBlur(2)), "edited"),
    "watermarked": (edits.watermark, "edited"),
    "faintly marked": (translucent_mark, "edited"),
    "framed": (lambda image: ImageOps.expand(image, 30, "white"), "edited"),
    "in a collage": (lambda image: edits.collage(image, photo("coffee")), "edited"),
}


@pytest.mark.parametrize("kind", COPIES)
def test_the_original_leads_and_each_copy_has_its_relation(photos, found, kind):
    make, relation = COPIES[kind]
    photo().save(photos / "original.jpg", quality=88, exif=exif())
    make(Image.open(photos / "original.jpg")).save(photos / "a.jpg", quality=70 if "!" in relation else 95)
    assert found() == [[("original.jpg", "best"), ("a.jpg", relation)]]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("enlarged.jpg", lambda image: edits.scaled(image, 1.3)),
        ("blocky.png", lambda image: image.resize((902, 600), Image.Resampling.NEAREST)),
        ("blown up.jpg", lambda image: edits.scaled(edits.scaled(image, 0.4), 3.2)),
        ("sharpened.png", lambda image: image.filter(ImageFilter.UnsharpMask(1, 80, 0))),
        ("converted.png", lambda image: through_jpeg(image, 30)),
        ("unpacked.png", lambda image: image),
        ("resaved finely.jpg", lambda image: image),
    ],
)
def test_more_pixels_or_bytes_do_not_lead_even_without_metadata(photos, found, name, make):
    photo().save(photos / "z.jpg", quality=85)
    make(Image.open(photos / "z.jpg")).save(photos / name, quality=97)
    ((first, _),) = found()
    assert first == ("z.jpg", "best")


@pytest.mark.parametrize("name", ["z.avif", "z.png"])
def test_a_file_leads_the_jpeg_that_was_exported_from_it(photos, found, name):
    photo().save(photos / name, quality=70, speed=10)
    Image.open(photos / name).save(photos / "export.jpg", quality=95)
    assert found() == [[(name, "best"), ("export.jpg", "resaved!")]]


@pytest.mark.parametrize("layout", ["scanned ticket", "clean statement", "chat"])
def test_pages_of_one_layout_are_grouped_only_with_their_own_copies(photos, found, layout):
    random = np.random.default_rng(1)
    for number in range(3):
        page = pages.LAYOUTS[layout](random)
        page.save(photos / f"{number}.jpg", quality=90)
    edits.scaled(page, 2 / 3).save(photos / "small.jpg", quality=70)
    assert found() == [[("2.jpg", "best"), ("small.jpg", "resaved!")]]
    assert found(similar=True) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("3860", "black"), ("3880", "black")),
        (("due", "black"), ("due", "red")),
        (("", "red"), ("paid", "blue")),
    ],
)
def test_one_changed_digit_colour_or_word_makes_another_page(photos, found, one, other):
    for name, (text, ink) in (("one.png", one), ("other.jpg", other)):
        page = pages.ticket(np.random.default_rng(0))
        pages.write(page, 600, 330, text, 15, ink)
        page.save(photos / name, quality=80)
    assert found() == []


def test_where_all_else_is_the_very_same_one_pixel_is_an_edit(photos, found):
    sprite = (np.random.default_rng(3).integers(0, 4, (64, 64, 3)) * 85).astype(np.uint8)
    sprite[5, 5] = 85
    Image.fromarray(sprite).save(photos / "one.png")
    sprite[5, 5] = 130
    Image.fromarray(sprite).save(photos / "other.png")
    ((_, (_, relation)),) = found()
    assert relation == "edited"


def test_pages_that_show_one_picture_are_not_copies_of_each_other(photos, found):
    scene(1, (400, 300)).save(photos / "picture.png")
    for number in range(2):
        page = Image.new("RGB", (700, 520), "white")
        page.paste(scene(1, (400, 300)), (150, 60))
        pages.write(page, 150, 420, pages.phrase(np.random.default_rng(number), 5), 20)
        page.save(photos / f"slide {number}.png")
    assert not any({"slide 0.png", "slide 1.png"} <= dict(group).keys() for group in found())


def test_one_product_in_two_colours_is_two_pictures(photos, found):
    for color in ("firebrick", "seagreen"):
        image = Image.new("RGB", (500, 400), "white")
        image.paste(
            ImageOps.colorize(photo().convert("L").resize((260, 200)), "black", "white", color), (120, 100)
        )
        image.save(photos / f"{color}.jpg", quality=90)
    assert found() == []


def test_plain_wallpapers_differ_but_a_gradient_has_its_copy(photos, found):
    ramp = Image.linear_gradient("L").resize((400, 300))
    for name, end in (("blue", "#3060c0"), ("bluer", "#3060e0")):
        ImageOps.colorize(ramp, "black", end).save(photos / f"{name}.png")
        Image.new("RGB", (400, 300), end).save(photos / f"flat {name}.png")
    Image.open(photos / "blue.png").reduce(2).save(photos / "small.png")
    groups = [dict(group) for group in found()]
    assert [group["blue.png"] for group in groups] == ["best"]
    assert groups[0].keys() == {"blue.png", "small.png"}


@pytest.mark.parametrize("suffix", ["gif", "webp", "png", "tiff"])
def test_every_frame_counts(photos, found, suffix):
    def save(name, seeds):
        first, *rest = (scene(seed) for seed in seeds)
        first.save(photos / f"{name}.{suffix}", save_all=True, append_images=rest, lossless=True)

    for name, seeds in {
        "still": [1],
        "three": [1, 2, 3],
        "other ending": [1, 2, 4],
        "four": [1, 2, 3, 4],
    }.items():
        save(name, seeds)
    assert found() == found(similar=True) == []


def test_a_smaller_animation_is_a_copy_unless_its_pace_differs(photos, found):
    for name, size, duration in (("a", 1, 100), ("small", 2, 100), ("slow", 2, 300)):
        first, *rest = (scene(seed, (400, 300)).reduce(size) for seed in (1, 2, 3))
        first.save(photos / f"{name}.png", save_all=True, append_images=rest, duration=duration)
    assert [dict(group) for group in found()] == [
        {"a.png": "best", "small.png": "resaved!", "slow.png": "edited"}
    ]


def test_transparency_counts(photos, found):
    logo = Image.new("RGBA", (400, 300))
    logo.paste(scene(1, (240, 200)), (20, 50))
    logo.save(photos / "logo.png")
    logo.resize((300, 225)).save(photos / "small.png")
    pages.write(logo, 280, 120, "white", 40, "white")  # which does not show on white
    logo.save(photos / "with words.png")
    assert [[name for name, _ in group] for group in found()] == [["logo.png", "small.png"]]


@pytest.mark.parametrize("kind", ["moving", "still", "bracket"])
def test_shots_from_a_tripod_are_similar_and_never_copies(photos, found, kind):
    for number in range(3):
        frame = photo("coffee")
        if kind == "moving":
            frame.paste(scene(5, (50, 90)), (200 + 30 * number, 220))
        if kind == "bracket":
            frame = frame.point(lambda level, number=number: level * 1.6 ** (number - 1))
        tags = exif(ExposureTime=3**number / 500 if kind == "bracket" else 0.01)
        grainy(frame, number).save(photos / f"{number}.jpg", quality=92, exif=tags)
    assert found() == []
    assert [[relation for _, relation in group] for group in found(similar=True)] == [
        ["best", "similar", "similar"]
    ]


def test_differences_are_located_in_the_first_picture(photos):
    page = pages.ticket(np.random.default_rng(0))
    page.save(photos / "a.png")
    ImageDraw.Draw(page).rectangle((600, 200, 620, 215), "red")
    edits.scaled(page.crop((100, 0, 800, 420)), 0.8).save(photos / "b.png")
    corners, ((x, y, width, height),) = viewing.differences(photos / "a.png", photos / "b.png")
    assert np.allclose(corners, [(100, 0), (800, 0), (800, 420), (100, 420)], atol=1.5)
    assert x < 600 and y < 200 and 620 < x + width < 660 and 215 < y + height < 255
    photo().save(photos / "c.png")
    assert viewing.differences(photos / "a.png", photos / "c.png") == (None, ())

"""Shots of one moment or one print."""

from PIL import ImageFilter, ImageOps

from benchmarks import edits
from tests.drawn import scene
from tests.duplicates.making import exif, grainy, photo


def shoot(path, left, second=None, blur=0):
    view = photo("coffee").crop((left, 0, left + 480, 400)).filter(ImageFilter.GaussianBlur(blur))
    grainy(view, left).save(path, quality=90, exif=b"" if second is None else exif(f"2021:03:04 05:{second}"))


def test_the_sharpest_leads_and_a_copy_is_not_another_shot(photos, found):
    shoot(photos / "a.jpg", 0, "06:01", blur=1.5)
    shoot(photos / "b.jpg", 10, "06:02")
    shoot(photos / "c.jpg", 20, "06:03", blur=0.8)
    shoot(photos / "later.jpg", 30, "36:00")
    edits.scaled(photo("coffee").crop((10, 0, 490, 400)), 0.6).save(photos / "b small.jpg")
    assert found(similar=True) == [[("b.jpg", "best"), ("c.jpg", "similar"), ("a.jpg", "similar")]]


def test_two_prints_of_one_negative_are_similar(photos, found):
    for name, box, tint in (("a", (0, 0, 550, 370), "wheat"), ("b", (40, 25, 590, 395), "mistyrose")):
        grey = photo("coffee").convert("L").crop(box)
        grainy(ImageOps.colorize(grey, "#222", tint), box[0]).save(photos / f"{name}.jpg")
    assert found() == []
    assert [dict(group).keys() for group in found(similar=True)] == [{"a.jpg", "b.jpg"}]


def test_a_pan_does_not_chain_into_one_group(photos, found):
    wide = scene(1, (900, 300))
    for step in range(6):
        wide.crop((90 * step, 0, 90 * step + 400, 300)).save(photos / f"{step}.jpg", quality=90)
    steps = [sorted(int(name[0]) for name, _ in group) for group in found(similar=True)]
    assert len(steps) >= 2 and all(last - first == 1 for first, last in steps)

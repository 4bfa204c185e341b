"""`verified` means the subject: not its backdrop, its template or a watermark."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from bagofcolors import Index
from bagofcolors.channels.preview import PreviewChannel
from bagofcolors.images.decode import decode
from bagofcolors.ranking import candidates
from benchmarks import edits, lookalikes
from tests.drawn import scene

SIZE = 640, 480


def verified(index, query):
    return [hit.id for hit in index.search(query) if hit.verified]


def test_a_backdrop_confirms_nothing_but_a_subject_does(tmp_path):
    def shot(backdrop, subject):
        return lookalikes.with_subject(
            scene(backdrop, SIZE), scene(subject, SIZE), np.random.default_rng(0), 0.75
        )

    with Index.open(tmp_path, create=True) as index:
        index.add_images({"same backdrop": shot(1, 10), "same subject": shot(2, 11)})
        hits = {hit.id: hit for hit in index.search(shot(1, 11).rotate(4, Image.Resampling.BICUBIC))}
    assert (hits["same subject"].verified, hits["same backdrop"].verified) == (True, False)
    assert hits["same backdrop"].inliers > 50  # it is not for want of matches


@pytest.fixture(params=range(4))
def watermarked(request, tmp_path):
    """What a watermarked photo verifies, of its clean self and another photo with that mark."""
    with Index.open(tmp_path, create=True) as index:
        marked = lookalikes.stamped(scene(1, SIZE), request.param)
        index.add_images({"marked": marked, "clean": scene(2, SIZE)})
        return verified(index, lookalikes.stamped(scene(2, SIZE), request.param))


def test_a_watermark_confirms_nothing(watermarked):
    assert "marked" not in watermarked


BOX_OVER_THE_MIDDLE = pytest.mark.xfail(
    reason="a box that hides most of the middle is another subject", strict=True
)


@pytest.mark.parametrize("watermarked", [0, 1, 2, pytest.param(3, marks=BOX_OVER_THE_MIDDLE)], indirect=True)
def test_a_watermark_hides_nothing(watermarked):
    assert "clean" in watermarked


@pytest.mark.parametrize("template", range(3))
def test_the_index_alone_tells_documents_of_one_template_apart(tmp_path, template):
    with Index.open(tmp_path, create=True) as index:
        index.add_images((contents, lookalikes.form(template, contents)) for contents in range(3))
        assert verified(index, edits.jpeg(edits.scaled(lookalikes.form(template, 1), 0.7), 75)) == [1]


def test_the_files_tell_apart_forms_that_differ_in_a_few_words(tmp_path):
    for contents in range(3):
        lookalikes.form(3, contents).save(tmp_path / f"{contents}.png")
    with Index.open(tmp_path / "index", create=True) as index:
        index.add(tmp_path)
        hits = index.search(edits.jpeg(edits.scaled(lookalikes.form(3, 1), 0.7), 75))
    assert [hit.path for hit in hits if hit.verified] == [str(tmp_path / "1.png")]


def test_a_stamp_on_a_document_does_not_make_it_another(tmp_path):
    lookalikes.form(3, 0).save(tmp_path / "form.png")
    stamped = lookalikes.form(3, 0)
    ImageDraw.Draw(stamped).text((120, 280), "PAID", "red", lookalikes.font(70))
    with Index.open(tmp_path / "index", create=True) as index:
        index.add(tmp_path)
        assert index.search(stamped)[0].verified


def test_the_files_tell_apart_letters_that_differ_in_one_line(tmp_path):
    def letter(line):
        random, image = np.random.default_rng(0), Image.new("RGB", (800, 1000), "white")
        lines = [lookalikes.phrase(random, 7) for _ in range(14)]
        text = "\n".join([*lines[:3], line, *lines[3:]])
        ImageDraw.Draw(image).multiline_text((60, 80), text, "black", lookalikes.font(22), spacing=30)
        return image

    lines = {
        "ada.png": "Pay Ada Byron 1,250 pounds by March",
        "max.png": "Send Max Weber 87 euros before June",
    }
    for name, line in lines.items():
        letter(line).save(tmp_path / name)
    with Index.open(tmp_path / "index", create=True) as index:
        index.add(tmp_path)
        first, second = index.search(edits.jpeg(edits.scaled(letter(lines["max.png"]), 0.8), 70))
    assert (first.path, first.verified, second.verified) == (str(tmp_path / "max.png"), True, False)


def matches(index, query):
    return {hit.id or hit.path: hit.match for hit in index.search(query) if hit.verified}


def with_sticker(image):
    image = image.copy()
    ImageDraw.Draw(image).ellipse((240, 160, 400, 320), "gold", "black", 4)
    return image


def with_inset(image):
    image = image.copy()
    image.paste(scene(30, (240, 180)), (330, 60))
    return image


HARD_COPIES = {
    "sticker": with_sticker,
    "inset": with_inset,
    "another shape": lambda image: image.resize((400, 600)),
    "blend": lambda image: Image.blend(image, scene(30, SIZE), 0.25),
    "blur": lambda image: image.filter(ImageFilter.GaussianBlur(5)),
    "several": lambda image: ImageOps.expand(ImageOps.mirror(with_sticker(image)).convert("L"), 60, "white"),
}


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    with Index.open(tmp_path_factory.mktemp("scenes"), create=True) as index:
        index.add_images((seed, scene(seed, SIZE)) for seed in range(1, 5))
        yield index


@pytest.mark.parametrize("kind", HARD_COPIES)
def test_a_hard_copy_is_a_copy(scenes, kind):
    assert matches(scenes, edits.jpeg(HARD_COPIES[kind](scene(2, SIZE)), 70)) == {2: "copy"}


def test_another_shot_is_a_view(scenes):
    """What is near has moved against what is far."""
    image = scene(2, SIZE)
    image.paste(image.crop((150, 100, 480, 380)), (165, 106))
    shot = image.transform(
        SIZE, Image.Transform.QUAD, (30, 12, 8, 440, 600, 470, 630, 40), Image.Resampling.BICUBIC
    )
    assert matches(scenes, shot) == {2: "view"}


@pytest.mark.parametrize("flavour", range(3))
def test_a_snapshot_in_other_light_finds_its_own_flavour(tmp_path, flavour):
    def pack(number):
        art = scene(20, (400, 500))
        art.paste(scene(21 + number, (400, 250)), (0, 220))
        return lookalikes.cased(art, 1)

    shot = lookalikes.photographed(pack(flavour), scene(9, SIZE), np.random.default_rng(flavour))
    with Index.open(tmp_path, create=True) as index:
        index.add_images((f"pack {n}", ImageOps.pad(pack(n), (500, 400), color="white")) for n in range(3))
        first, *others = index.search(lookalikes.lit(shot, np.array([0.9, 0.75, 0.55])))
    assert (first.id, first.verified) == (f"pack {flavour}", True)
    assert all(hit.inliers > 10 and not hit.verified for hit in others)


@pytest.mark.parametrize("online", [True, False])
def test_a_row_without_a_preview_is_judged_by_its_file_or_its_grey_picture(tmp_path, monkeypatch, online):
    monkeypatch.setattr(PreviewChannel, "extract", lambda *_: b"")
    read = []
    monkeypatch.setattr(candidates, "decode", lambda path, *rest: read.append(path) or decode(path, *rest))
    scene(2, SIZE).save(path := tmp_path / "photo.png")
    with Index.open(tmp_path / "index", create=True) as index:
        index.add(path)
        if not online:
            path.unlink()
        (hit,) = index.search(scene(2, SIZE).crop((40, 30, 600, 400)))
    assert (hit.match, hit.online, read) == ("copy", online, [str(path)] * online)

"""`verified` means the subject: not its backdrop, its template or a watermark."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from bagofcolors import Index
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


BOX_OVER_THE_MIDDLE = pytest.mark.xfail(reason="an opaque box there passes for another subject", strict=True)


@pytest.mark.parametrize("mark", [0, 1, 2, pytest.param(3, marks=BOX_OVER_THE_MIDDLE)])
def test_a_watermark_confirms_nothing_and_hides_nothing(tmp_path, mark):
    with Index.open(tmp_path, create=True) as index:
        index.add_images({"marked": lookalikes.stamped(scene(1, SIZE), mark), "clean": scene(2, SIZE)})
        assert verified(index, lookalikes.stamped(scene(2, SIZE), mark)) == ["clean"]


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

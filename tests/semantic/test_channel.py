"""The channel in an index, with the tiny model. Its vectors mean nothing, so NumPy says what to expect."""

import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from bagofcolors import BocError, Index, MissingExtraError, Model
from bagofcolors.channels import semantic
from bagofcolors.channels.color import TYPED_WEIGHT
from bagofcolors.channels.semantic import EXAMPLE_WEIGHT, WORDS_WEIGHT
from bagofcolors.colors.names import FAMILIES
from bagofcolors.semantic import encoder, kinds
from bagofcolors.semantic.cache import choose
from bagofcolors.semantic.codes import rotated
from bagofcolors.semantic.color_words import color_words
from bagofcolors.semantic.source import EXTRA
from benchmarks.loopback import Loopback
from tests.drawn import save_scenes, scene
from tests.semantic.tiny import make_siglip

COUNT = 10


@pytest.fixture
def photos(tmp_path):
    return save_scenes(tmp_path / "photos", range(COUNT))


@pytest.fixture
def index(tmp_path, tiny, photos):
    with Index.open(tmp_path / "db", create=True) as index:
        index.add_channel("semantic", model=tiny)
        index.add(photos[0].parent)
        yield index


def vectors(tiny, paths):
    return np.array([encoder.picture_tower(choose(tiny)).embed(np.asarray(Image.open(p))) for p in paths])


def scores(hits):
    return {hit.path or hit.id: hit.score for hit in hits}


def remove_extra(monkeypatch):
    encoder.loaded.forget()
    for module in EXTRA:
        monkeypatch.setitem(sys.modules, module, None)


def test_words_and_pictures_are_scored_by_their_cosines(index, tiny, photos):
    stored, absent = vectors(tiny, photos), np.asarray(scene(99))
    for query, vector in (
        ({"text": "a red dress"}, encoder.text_tower(choose(tiny)).embed("a red dress")),
        ({"image": photos[3], "method": "similar"}, stored[3]),
        ({"image": absent, "method": "similar"}, encoder.picture_tower(choose(tiny)).embed(absent)),
    ):
        hits = index.search(k=COUNT, **query)
        assert scores(hits) == pytest.approx(
            dict(zip(map(str, photos), stored @ vector, strict=True)), abs=2e-3
        )
        assert not any(hit.verified for hit in hits)


def test_words_that_nothing_fits_get_a_caveat(index, boc, tiny, photos, monkeypatch, tmp_path):
    stored = vectors(tiny, photos)
    apart = np.linalg.svd(stored)[2][-1]  # at right angles to every picture
    meanings = {"there": 0.1 * stored[3] + 0.995 * apart, "absent": 0.03 * stored[3] + apart}
    monkeypatch.setattr(encoder.TextTower, "embed", lambda _, text, ending="": meanings[text])
    assert index.caveats("there", index.search(text="there")) == index.caveats("absent") == []
    (caveat,) = index.caveats("absent", index.search(text="absent", colors="red"))
    assert caveat.startswith("Nothing fits")
    search = "search", "--db", index.path, "--text"
    assert caveat in boc(*search, "absent", "--html", tmp_path / "hits.html").out
    assert caveat in (tmp_path / "hits.html").read_text("utf-8")
    assert boc(*search, "absent", "--json").records[0]["caveats"] == [caveat]
    paths = boc(*search, "absent", "--format", "paths")
    assert caveat in paths.err and len(paths.out.splitlines()) == COUNT
    assert "Nothing" not in boc(*search, "there").out + boc(*search, "absent", "--offset", 5).out
    with pytest.warns(UserWarning, match="64 tokens"):
        monkeypatch.setitem(meanings, "a dog " * 64, apart)
        index.search(text="a dog " * 64)


def test_similar_follows_the_thing_and_not_its_backdrop(tmp_path, tiny, monkeypatch):
    shoe, cap, floor, bed = np.eye(48, dtype=np.float32)[:4]
    shown = {"query": shoe + 1.2 * floor, "cap on that floor": cap + 1.2 * floor, "shoe": shoe + 1.2 * bed}
    pictures = {name: Image.new("RGB", (64, 64), (number,) * 3) for number, name in enumerate(shown)}
    meanings = [vector / np.linalg.norm(vector) for vector in shown.values()]
    monkeypatch.setattr(encoder.PictureTower, "embed", lambda _, pixels: meanings[pixels[0, 0, 0]])
    with Index.open(tmp_path / "db", create=True) as index:
        index.add_channel("semantic", model=tiny)
        index.add_images(pictures)
        assert index.search(pictures["query"], method="similar")[1].id == "cap on that floor"
        by_default = index.search(pictures["query"])
        monkeypatch.setattr(kinds, "DEFAULT", choose(tiny))
        monkeypatch.setattr(kinds, "_nouns", lambda: rotated(np.array([shoe - cap, cap - shoe]) / 2))
        assert [hit.id for hit in index.search(pictures["query"], 2, method="similar")] == ["query", "shoe"]
        assert index.search(pictures["query"]) == by_default


def test_an_indexed_item_is_asked_about_without_its_file_or_the_model(index, photos, monkeypatch):
    expected = index.search(photos[2], method="similar")
    photos[2].unlink()
    remove_extra(monkeypatch)
    assert index.search(expected[0], method="similar") == [replace(expected[0], online=False), *expected[1:]]


def test_the_evidence_of_picture_words_and_colours_adds_up(index, tiny, photos):
    stored, words = vectors(tiny, photos), encoder.text_tower(choose(tiny)).embed("a dog red")
    red = scores(index.search_colors("#f00", COUNT, subject=True))
    expected = stored @ (EXAMPLE_WEIGHT * stored[0] + WORDS_WEIGHT * words)
    expected += TYPED_WEIGHT * np.sqrt([red[str(path)] for path in photos])
    found = scores(index.search(photos[0], COUNT, text="a dog", colors="#f00", method="similar"))
    assert max(red.values()) > 0.05
    assert [found[str(path)] for path in photos] == pytest.approx(expected, abs=0.2)


def test_the_default_method_weighs_meaning(index, monkeypatch):
    with_it = scores(index.search(scene(99), COUNT))
    cosines = scores(index.search(scene(99), COUNT, method="similar"))
    weight = semantic.PICTURE_WEIGHT
    monkeypatch.setattr(semantic, "PICTURE_WEIGHT", 0)
    without = scores(index.search(scene(99), COUNT))
    assert with_it == pytest.approx(
        {path: without[path] + weight * cosines[path] for path in without}, abs=0.01
    )


def test_meaning_alone_confirms_nothing(tmp_path, tiny, photos, monkeypatch):
    monkeypatch.setattr(encoder.PictureTower, "embed", lambda *_: np.ones(48, np.float32))
    with Index.open(tmp_path / "same", create=True) as index:
        index.add_channel("semantic", model=tiny)
        index.add(photos[0].parent)
        assert not any(hit.verified for hit in index.search(scene(99)))
        assert not index.duplicates()
        hit, *others = index.search(scene(4).crop((20, 20, 180, 150)))
        assert hit.path == str(photos[4]) and hit.verified and not any(other.verified for other in others)


def test_it_is_added_to_an_index_and_images_under_ids_stay_without(index, tiny, photos, tmp_path):
    with Index.open(tmp_path / "later", create=True) as later:
        later.add(photos[0].parent)
        later.add_images([("given", scene(50))])
        with pytest.raises(BocError, match="boc index --semantic"):
            later.search(text="a dog")
        later.add_channel("semantic", model=tiny)
        later.add()
        assert later.info().channels == dict.fromkeys(index.channels, COUNT + 1) | {"semantic": COUNT}
        assert ["cannot find 1 of" in caveat for caveat in later.caveats("a dog")] == [True]
        assert scores(later.search(text="a dog", k=99)) == scores(index.search(text="a dog", k=99))
        (given,) = later.search(scene(50), 1)
        assert given.id == "given" and later.search(given, 1)[0].id == "given"
        with pytest.raises(BocError, match="not yet indexed by meaning"):
            later.search(given, method="similar")


def test_merging_and_filtering_keep_each_score(index, tiny, tmp_path):
    more = save_scenes(tmp_path / "more", range(20, 24))
    with Index.open(tmp_path / "other", create=True) as other:
        other.add_channel("semantic", model=tiny)
        other.add(more[0].parent)
        own, theirs = (scores(each.search(text="a dog", k=99)) for each in (index, other))
        index.merge(other)
    assert scores(index.search(text="a dog", k=99)) == own | theirs
    assert scores(index.search(text="a dog", k=4, under=more[0].parent)) == theirs


def test_two_models_are_never_mixed_but_one_may_move(index, tiny, models, photos, tmp_path):
    another, before = make_siglip(tmp_path / "another", seed=1), index.search(text="a dog")
    with pytest.raises(BocError, match="model"):
        index.add_channel("semantic", model=another)
    with Index.open(tmp_path / "other", create=True) as other:
        other.add_channel("semantic", model=another)
        other.add_images([("given", scene(50))])
        with pytest.raises(BocError, match="model"):
            index.merge(other)
    index.add_channel("semantic", model=tiny.rename(tmp_path / "moved"))
    encoder.loaded.forget()
    shutil.rmtree(models)
    assert index.search(text="a dog") == before


def test_without_the_extra_other_searches_answer_and_the_index_stays_whole(index, photos, monkeypatch):
    save_scenes(photos[0].parent, [40])
    with monkeypatch.context() as patch:
        remove_extra(patch)
        with pytest.warns(UserWarning, match="does without it"):
            assert index.search(scene(4).crop((20, 20, 180, 150)))[0].path == str(photos[4])
        assert index.search_colors("red")
        for needy in (lambda: index.search(text="a dog"), lambda: index.search(scene(9), method="similar")):
            with pytest.raises(MissingExtraError, match="semantic"):
                needy()
        with pytest.raises(MissingExtraError, match="semantic"):
            index.add()
    index.add()
    assert index.info().channels["semantic"] == COUNT + 1


def test_the_channel_is_imported_without_the_extra():
    program = f"import sys; sys.modules.update(dict.fromkeys({EXTRA})); import bagofcolors.channels.semantic"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_commands(boc, tiny, photos):
    assert boc("index", photos[0].parent, "--semantic-model", photos[0].parent).code
    assert boc("index", photos[0].parent, "--semantic", "--semantic-model", tiny).code == 0
    assert len(boc("search", "--text", "a dog", "--colors", "red", "--json").records[0]["hits"]) == COUNT
    assert boc("search", photos[1], "--method", "similar", "--json").records[0]["hits"][0]["path"] == str(
        photos[1]
    )
    long = boc("search", "--text", "a dog " * 64)
    assert long.code == 0 and (long.out + long.err).count("64 tokens") == 1
    for empty in ("", " ?! "):
        refused = boc("search", "--text", empty, "--colors", "red")
        assert refused.code == 2 and refused.err.count("\n") == 1 and not refused.out


@pytest.mark.slow
def test_a_cluster_gives_the_same_answers(index, tiny, photos, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "workers"))  # so that they prepare it themselves
    with Loopback() as cluster:
        cluster.scale(2)
        with Index.open(tmp_path / "shared", create=True, cluster=cluster.address) as shared:
            shared.add_channel("semantic", model=tiny)
            shared.add(photos[0].parent)
            for query in ({"text": "a dog"}, {"text": "a dog", "colors": "red"}, {"image": scene(99)}):
                assert shared.search(**query) == index.search(**query)


def test_typed_colours_are_put_in_everyday_words():
    palette = Model.load().palette
    assert [color_words(name, palette).replace(" ", "") for name in FAMILIES] == list(FAMILIES)
    assert color_words("#f00,#0f0,#00f", palette) == "red and green and blue"
    assert color_words("white:30,#c0392b:65,black:5", palette) == "red and white"
    assert color_words({"crimson": 1, "red": 1}, palette) == "red"


def test_meaning_does_not_choose_among_copies(tmp_path, tiny, monkeypatch):
    picture = scene(1, (640, 480))
    with Index.open(tmp_path / "copies", create=True) as index:
        index.add_channel("semantic", model=tiny)
        index.add_images({"colour": picture, "grey": picture.convert("L")})
        leads = []
        for weight in (0, 100):
            monkeypatch.setattr(semantic, "PICTURE_WEIGHT", weight)
            found = scores(index.search(picture.crop((40, 40, 500, 400))))
            leads.append(found["colour"] - found["grey"])
    assert leads[1] == pytest.approx(leads[0], abs=0.01)

"""Each of the paper's variants, trained and searched through the public interface."""

from dataclasses import replace
from statistics import fmean
from typing import get_args

import pytest

from bagofcolors import Index, Model, Settings, Voting, Weighting, evaluate, local_signature, train
from bagofcolors.core.options import Metric
from benchmarks.paper import results
from benchmarks.paper.__main__ import main, parse
from tests.drawn import save_scenes, scene

TINY = Settings(colors=64, words=32, keypoints=150, area=240 * 180)
COLOR_ONLY = replace(TINY, words=0)
PLAIN = Voting(assignments=1, burstiness=False, geometry=False)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return save_scenes(tmp_path_factory.mktemp("photos"), range(8))[0].parent


@pytest.fixture(scope="module")
def index(photos, tmp_path_factory):
    with indexed(photos, tmp_path_factory.mktemp("index"), TINY) as index:
        yield index


def indexed(photos, folder, settings):
    train(photos, settings=settings).save(folder / "model")
    index = Index.open(folder / "index", create=True, model=folder / "model")
    assert index.add(photos).added == 8 and index.model.settings == settings
    return index


def scores(index, **options):
    """Those of a search by a crop, which has to find its picture."""
    hits = index.search(scene(3).crop((10, 8, 230, 172)), 8, **options)
    assert hits[0].path.endswith("3.png") and hits[0].score > hits[1].score
    return [hit.score for hit in hits]


@pytest.mark.parametrize(
    "change",
    [
        {"palette": "rgb"},
        {"palette": "grid"},
        {"palette": "grid", "colors": 125},
        {"colors": 16},
        {"colors": 100},
        {"gamut": 0},
        {"stretch": False},
        {"weighting": Weighting(power=1, clip=False, idf="none")},
        {"weighting": Weighting(norm="l2")},
    ],
    ids=str,
)
def test_colour_models(photos, tmp_path, index, change):
    with indexed(photos, tmp_path, replace(COLOR_ONLY, **change)) as variant:
        assert scores(variant, method="color") != scores(index, method="color")


@pytest.mark.parametrize(
    "change",
    [
        {"color_bits": 0},
        {"color_bits": 64},
        {"colors": 100, "color_bits": 40},
        {"descriptor": "opponent", "color_bits": 0},
        {"keypoints": 60},
    ],
    ids=str,
)
def test_local_models(photos, tmp_path, index, change):
    with indexed(photos, tmp_path, replace(TINY, **change)) as variant:
        assert scores(variant, method="local", voting=PLAIN) != scores(index, method="local", voting=PLAIN)
        scores(variant)


@pytest.mark.parametrize("metric", get_args(Metric))
def test_metrics(index, metric):
    same = scores(index, method="color", metric=metric) == pytest.approx(
        scores(index, method="color"), abs=1e-5
    )
    assert same == (metric in ("l1", "intersection"))
    scores(index, metric=metric)


@pytest.mark.parametrize("change", [{"power": 1}, {"idf": "none"}, {"idf": "last"}, {"norm": "l2"}], ids=str)
def test_weightings(index, change):
    assert scores(index, method="color", weighting=Weighting(**change)) != scores(index, method="color")


@pytest.mark.parametrize(
    "change", [{"hamming": 12}, {"assignments": 3}, {"burstiness": True}, {"geometry": True}], ids=str
)
def test_votings(index, change):
    voting = replace(PLAIN, **change)
    assert scores(index, method="local", voting=voting) != scores(index, method="local", voting=PLAIN)


def test_a_bag_of_words_ignores_the_bits(photos, tmp_path, index):
    options = {"method": "local", "voting": replace(PLAIN, hamming=64)}
    with indexed(photos, tmp_path, replace(TINY, color_bits=64)) as other:
        first, second = ([hit.score for hit in each.search(scene(9), **options)] for each in (index, other))
    assert first == second and min(first) > 0


def test_fewer_keypoints_are_a_prefix_of_more(index):
    """The experiments count on it, to find keypoints once."""
    fewer = Model(replace(TINY, keypoints=50), index.model.arrays)
    for few, many in zip(
        local_signature(scene(1), fewer), local_signature(scene(1), index.model), strict=True
    ):
        assert len(few) == 50 and (few == many[:50]).all()


def test_the_commands_offer_the_variants(photos, tmp_path, boc):
    model = tmp_path / "model"
    flags = "--colors 27 --palette grid --no-stretch --words 16 --color-bits 8"
    flags += " --descriptor opponent --keypoints 60"
    assert boc("train", photos, "-o", model, *flags.split(), "--weighting", "clip=no").code == 0
    assert Model.load(model).settings == Settings(
        colors=27, palette="grid", stretch=False, words=16, color_bits=8, descriptor="opponent", keypoints=60,
        weighting=Weighting(clip=False),
    )  # fmt: skip
    for seed in range(3):
        (folder := tmp_path / "set" / str(seed)).mkdir(parents=True)
        scene(seed).save(folder / "whole.png")
        scene(seed).crop((10, 8, 230, 172)).save(folder / "crop.png")
    for options in ("--method color --metric js --weighting idf=last", "--method local --voting geometry=no"):
        result = boc(
            "eval", tmp_path / "set", "--protocol", "folders", "--model", model, "--json", *options.split()
        )
        assert result.records[0]["score"] == 100


def test_the_papers_experiments_score_as_an_evaluation_does(photos, tmp_path, index):
    for name, pattern in (("holidays", "100{group}0{shot}.png"), ("ukb", "ukbench{number:05}.png")):
        (tmp_path / name).mkdir()
        for number in range(12):  # small crops that hardly overlap, so that the scores are not all perfect
            group, shot = divmod(number, 4)
            crop = scene(20 + group).crop((55 * shot, 35 * shot, 55 * shot + 75, 35 * shot + 75))
            crop.save(tmp_path / name / pattern.format(group=group, shot=shot, number=number))
    (tmp_path / "train").symlink_to(photos)
    index.model.save(model := tmp_path / "model")
    out, names = tmp_path / "out", ["improvements", "distractors", "color_sift", "weighting"]
    main(parse([str(tmp_path), "--out", str(out), "--model", str(model), "--only", *names]))
    assert "| LBoC beats colour SIFT |" in (out / "report.md").read_text("utf-8")
    for name, options in (("improvements", {}), ("distractors", {"voting": PLAIN, "distractors": photos})):
        for protocol, groups in results.load(out, name)[-1].values.items():
            score = evaluate(tmp_path / protocol, protocol, method="local", model=model, **options).score
            assert fmean(groups) == pytest.approx(score) and score not in (4, 100)

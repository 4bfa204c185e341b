import pickle

import numpy as np
import pytest

from bagofcolors.colors.matching import ColorMatcher
from bagofcolors.colors.typed import parse_colors
from bagofcolors.features.histogram import color_histogram
from bagofcolors.features.palette import cluster_colors

RED, NAVY = "#c0392b", "#1f2a44"
FLAT = {
    "red": "#d01c1c",
    "orange": "#f08020",
    "yellow": "#f8e820",
    "green": "#209030",
    "blue": "#2060d0",
    "navy": NAVY,
    "purple": "#800080",
    "pink": "#f8a5c2",
    "brown": "#654321",
    "beige": "#e0d0b0",
    "black": "#000000",
    "grey": "#808080",
    "white": "#ffffff",
}


@pytest.fixture
def scores(model, describe):
    def score(request, *pictures, counts="true_counts"):
        rows = np.array([getattr(describe(picture), counts) for picture in pictures])
        return ColorMatcher(parse_colors(request), model.palette)(rows)

    return score


def test_the_score_is_the_share_that_answers(scores, stripes):
    pictures = [stripes((RED, share), (NAVY, 100 - share)) for share in (70, 100, 30, 0)]
    assert scores(f"{RED}:70,{NAVY}:30", *pictures) == pytest.approx([1, 0, 0.6, 0], abs=0.03)
    assert scores(RED, *pictures) == pytest.approx([0.7, 1, 0.3, 0], abs=0.03)


@pytest.mark.parametrize("black", [10, 60, 95])
def test_a_little_of_each_colour_leads_much_of_one(scores, stripes, black):
    both = stripes(("black", 10), (RED, 10), ("white", 80))
    found = scores(f"black:{black},red:{100 - black}", both, stripes(("black", 100)), stripes((RED, 100)))
    assert found[0] > 0.15 and found[1:].max() < 0.01


def test_where_none_has_every_colour_those_with_more_of_them_lead(scores, stripes):
    pictures = [
        stripes(("black", 30), (RED, 30), ("white", 40)),
        stripes(("black", 100)),
        stripes(("white", 100)),
    ]
    found = scores(f"#000,{RED},#00f", *pictures)
    assert found[0] > found[1] > found[2]


def test_a_pixel_answers_once(scores, stripes):
    assert scores("#c0392b,#c0392c", stripes((RED, 50), ("white", 50)))[0] <= 0.5


@pytest.mark.parametrize("request_", [f"red,{RED}", f"{RED},red"])
def test_a_wide_wish_leaves_a_narrow_one_its_pixels(scores, stripes, request_):
    assert scores(request_, stripes((RED, 50), ("#ff0000", 50)))[0] > 0.98


@pytest.mark.parametrize("code", [RED, "#00ff00", "#0000ff", "#ff00ff", "#00ffff", "#000", "#fff", "#777"])
def test_hex_is_exact(scores, stripes, code):
    assert scores(code, stripes((code, 100))) == pytest.approx([1])


def test_nearer_shades_rank_higher(scores, stripes):
    found = scores(RED, *(stripes((code, 100)) for code in (RED, "#901818", "#e88830", "#2060d0")))
    assert found[0] > found[1] > found[2] >= found[3] == 0
    assert found[1] > 0.3


@pytest.mark.parametrize("name", FLAT)
def test_a_name_finds_its_colour(scores, stripes, name):
    found = dict(zip(FLAT, scores(name, *(stripes((code, 100)) for code in FLAT.values())), strict=True))
    assert found.pop(name) > max(found.values()) + 0.25


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("navy", NAVY, "#000080"),
        ("dark green", "#14401c", "#50c050"),
        ("light green", "#a8d890", "#209030"),
        ("dark red", "#701010", "#ff0000"),
        ("pale yellow", "#f4ecb0", "#ffe000"),
        ("bright green", "#50d020", "#708868"),
        ("muted blue", "#60789c", "#0000ff"),
        ("dark grey", "#484848", "#a9a9a9"),
        ("tomato", "#ff6347", "#701010"),
    ],
)
def test_names_mean_what_people_mean(scores, stripes, name, right, wrong):
    found = scores(name, stripes((right, 100)), stripes((wrong, 100)))
    assert found[0] > found[1] + 0.2


def test_the_subject_is_not_its_backdrop(scores, stripes):
    red_on_white, white_on_red = stripes(("white", 100)), stripes((RED, 100))
    red_on_white[60:140, 100:200], white_on_red[60:140, 100:200] = (192, 57, 43), 255
    assert scores("red", red_on_white, white_on_red).argmax() == 1
    found = scores(RED, red_on_white, white_on_red, stripes((RED, 100)), counts="subject_counts")
    assert found == pytest.approx([1, 0, 1], abs=0.1)


def test_a_score_depends_on_its_row_alone(model):
    counts = np.random.default_rng(0).integers(0, 200, (101, len(model.palette)), np.uint16)
    counts[7] = 0
    matcher = ColorMatcher(parse_colors("red:2,navy:1,#888:4"), model.palette)
    together = matcher(counts)
    copy = pickle.loads(pickle.dumps(matcher))
    assert together.dtype == np.float32
    assert together.tobytes() == b"".join(copy(row[None]).tobytes() for row in counts)
    assert together.tobytes() == matcher(counts[::-1])[::-1].tobytes()
    assert together[7] == 0
    assert matcher(counts[:0]).shape == (0,)
    with pytest.raises(ValueError, match="shape"):
        matcher(counts[:, 1:])


@pytest.mark.parametrize(("colors", "kind"), [(8, "lab"), (64, "grid"), (1000, "grid")])
def test_any_palette_serves(stripes, colors, kind):
    palette = cluster_colors(np.random.default_rng(0).integers(0, 256, (2000, 3), np.uint8), colors, kind, 0)
    pictures = stripes(("red", 70), ("blue", 30)), stripes(("red", 30), ("blue", 70))
    counts = np.array([color_histogram(picture, palette, False) for picture in pictures], np.uint16)
    for request in ("red:70,blue:30", "#f00:70,#00f:30"):
        right, wrong = ColorMatcher(parse_colors(request), palette)(counts)
        assert right > 0.95
        assert wrong < 0.8

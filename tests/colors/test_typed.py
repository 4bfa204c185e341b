import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ImageColor

from bagofcolors.colors.names import EXAMPLES, FAMILIES, SYNONYMS
from bagofcolors.colors.targets import Shade
from bagofcolors.colors.typed import MOST_COLORS, ColorTerm, parse_colors
from bagofcolors.core.errors import UsageError


@pytest.mark.parametrize(
    "text",
    [
        *("#f00", "#FF0000", "ff0000", "f00", " # ff0000 , ", "#f00 60%", "#f00 : 0.6"),
        *("rgb(255, 0, 0)", "RGB ( 255 0 0 )", "rgb(255, 0, 0):60%", "#f00:1,ff0000:3", "#f00,blue:0,#f00:5"),
    ],
)
def test_spellings_of_an_exact_colour(text):
    assert parse_colors(text) == (ColorTerm(Shade((255, 0, 0)), 1.0),)


@pytest.mark.parametrize(
    "spellings",
    [
        ("Dark Blue", "darkblue", "dark-blue", " DARK  blue "),
        ("grey", "gray"),
        ("pale gray", "pale grey"),
        ("navy", "navy blue"),
    ],
)
def test_spellings_of_a_name(spellings):
    assert len(set(map(parse_colors, spellings))) == 1


def test_every_name_is_known():
    for name in [*FAMILIES, *EXAMPLES, *SYNONYMS, *ImageColor.colormap]:
        assert parse_colors(name)
        assert parse_colors(f"pale {name}")


@pytest.mark.parametrize(
    ("request_", "shares"),
    [
        ("red:60,navy:40", [0.6, 0.4]),
        ("red:3,navy:2", [0.6, 0.4]),
        ("red 60, navy 40 %", [0.6, 0.4]),
        ("red:60%,navy:0.4", [0.6, 0.4]),
        ("rgb(255, 0, 0):60%, rgb(0, 0, 255)", [0.6, 0.4]),
        ("red:0.6,navy", [0.6, 0.4]),
        ("red:60,navy,white", [0.6, 0.2, 0.2]),
        ("red:5%,navy", [0.05, 0.95]),
        ("red:3,navy", [0.75, 0.25]),
        ("red:100,navy", [0.5, 0.5]),
        ("red,navy", [0.5, 0.5]),
        ("red:1e308,navy:1e308", [0.5, 0.5]),
        ({"red": 6, "rgb(0, 0, 255)": 4.0}, [0.6, 0.4]),
    ],
)
def test_weights(request_, shares):
    assert [term.share for term in parse_colors(request_)] == pytest.approx(shares)


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ("", "No colour"),
        ({}, "No colour"),
        (["red"], "not list"),
        ("gren", "did you mean 'green'"),
        ("drak blue", "did you mean 'dark blue'"),
        ("red white", "'red,white'"),
        ("xyzzy", "not a known colour"),
        (":60", "not a known colour"),
        ("dark" * 5000, "too long"),
        ("#12345", "3 or 6 hex digits"),
        ("rgb(256, 0, 0)", "0 to 255"),
        ("rgb(1, 2", "0 to 255"),
        ("red:-1", "0 or more"),
        ("red:lots", "0 or more"),
        ("red:inf", "0 or more"),
        ({"red": float("nan")}, "0 or more"),
        ("red:0", "Every weight is 0"),
        ("red," * (MOST_COLORS + 1), f"at most {MOST_COLORS}"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_mistakes_are_explained(request_, words):
    with pytest.raises(UsageError, match=words):
        parse_colors(request_)


@settings(max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"#,:%(). 059f", "red", "dark", "rgb", "e9", "٣"])).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        terms = parse_colors(text)
    except UsageError:
        return
    assert sum(term.share for term in terms) == pytest.approx(1)


@pytest.mark.parametrize("typed", ["sand and white", "Sand AND white", "sand & white", "sand, and white"])
def test_and_stands_between_colours_as_a_comma_does(typed):
    assert parse_colors(typed) == parse_colors("sand,white")

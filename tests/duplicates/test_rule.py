"""The rule for `removable`, as a function of its record."""

import dataclasses
import math
import random

import pytest

from bagofcolors.duplicates.evidence import SAME_BYTES, ContentEvidence, Evidence, Traces
from bagofcolors.duplicates.removable import why_kept

TRACES = Traces(excess=0.5, smoothing=1.0, sharpening=1.0, spread=0.4, crowding=0.45)
RESAVED = ContentEvidence(
    same_bytes=False,
    kinship="resaved",
    raw=False,
    kept_whole=True,
    holdings=(),
    larger=False,
    same_pixels=False,
    lossless=False,
    derived=True,
    traces=TRACES,
)
SPARE = Evidence(
    RESAVED, present=True, one_file=False, linked=False, own_fields=False, choice="none", ties=()
)
OTHER_VALUES = {
    "kinship": ["different", "cropped", "edited"],
    "holdings": [("a comment",)],
    "choice": ["keep", "not_copy", "spare"],
    "ties": [("A page refers to it.",)],
    "excess": [3.0, math.nan],
    "smoothing": [9.0, math.nan],
    "sharpening": [0.3, 1.3, math.nan],
    "spread": [0.0],
    "crowding": [1.0],
    "resizing_error": [0.1, 4.0, math.nan],
}


def varied(record, rng):
    """Mostly as it is, so that both answers are common."""
    changes = {}
    for name, value in vars(record).items():
        if dataclasses.is_dataclass(value):
            changes[name] = varied(value, rng)
        elif rng.random() < 0.15:
            changes[name] = rng.choice([None, *OTHER_VALUES.get(name, [not value])])
    return dataclasses.replace(record, **changes)


def with_less(record):
    """The record with each one of its fields unknown in turn, at any depth."""
    for name, value in vars(record).items():
        for less in (None, *(with_less(value) if dataclasses.is_dataclass(value) else ())):
            yield dataclasses.replace(record, **{name: less})


def test_taking_evidence_away_never_turns_a_no_into_a_yes():
    rng = random.Random(0)
    records = [varied(SPARE, rng) for _ in range(1500)]
    refused = [record for record in records if why_kept(record)]
    assert 100 < len(refused) < len(records) - 100
    for record in refused:
        assert all(why_kept(less) for less in with_less(record)), record


def test_a_resaved_copy_needs_all_of_its_evidence():
    needless = [less for less in with_less(SPARE) if less != SPARE and not why_kept(less)]
    assert why_kept(SPARE) is None and why_kept(Evidence())
    # Those two only say that there is no shorter way, and the other two go into `derived`.
    assert [less.content for less in needless] == [
        dataclasses.replace(RESAVED, same_bytes=None),
        dataclasses.replace(RESAVED, same_pixels=None),
        dataclasses.replace(RESAVED, traces=dataclasses.replace(TRACES, spread=None)),
        dataclasses.replace(RESAVED, traces=dataclasses.replace(TRACES, crowding=None)),
    ]


@pytest.mark.parametrize("name", ["excess", "smoothing", "sharpening"])
def test_a_measure_that_is_no_number_is_a_no(name):
    content = dataclasses.replace(RESAVED, traces=dataclasses.replace(TRACES, **{name: math.nan}))
    assert why_kept(dataclasses.replace(SPARE, content=content))


def test_a_person_overrules_caution_but_not_the_lack_of_a_second_file():
    marked = Evidence(present=True, one_file=False, choice="spare")
    assert why_kept(marked) is None
    assert why_kept(dataclasses.replace(marked, present=False))
    assert why_kept(dataclasses.replace(marked, one_file=True))
    assert why_kept(dataclasses.replace(SPARE, content=SAME_BYTES, choice="keep")) == "You chose to keep it."

"""A program that follows a release's manual keeps working. What that shows may only grow."""

import json
from pathlib import Path

import pytest

from tests.fixtures.make_interface import describe

RELEASES = sorted((Path(__file__).parent / "fixtures").glob("interface_*.json"))


def breaches(old, new, where=""):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [] if old == new else [f"{where} was {old!r}, and is {new!r}"]
    found = []
    for name, facts in old.items():
        if name in new:
            found += breaches(facts, new[name], f"{where}/{name}")
        elif name != "required":
            found.append(f"{where}/{name} is gone")
    if where.endswith("/parameters"):
        demanded = (name for name in new if new[name].get("required"))
        found += [
            f"{where}/{name} is now required" for name in demanded if "required" not in old.get(name, {})
        ]
    return found


@pytest.mark.slow
def test_nothing_of_any_release_is_gone_or_changed(tmp_path):
    today = json.loads(json.dumps(describe(tmp_path)))
    assert RELEASES
    assert [line for path in RELEASES for line in breaches(json.loads(path.read_text()), today)] == []


@pytest.mark.parametrize(
    ("new", "count"),
    [
        ({"a": {"place": 0, "required": True}, "b": {"default": "1"}, "c": {"default": "2"}}, 0),
        ({"a": {"place": 0, "default": "None"}, "b": {"default": "1"}}, 0),
        ({"a": {"place": 1, "required": True}, "b": {"default": "1"}}, 1),
        ({"a": {"place": 0, "required": True}, "b": {"default": "2"}}, 1),
        ({"a": {"place": 0, "required": True}}, 1),
        ({"a": {"place": 0, "required": True}, "b": {"default": "1"}, "c": {"required": True}}, 1),
    ],
)
def test_only_growth_passes(new, count):
    old = {"a": {"place": 0, "required": True}, "b": {"default": "1"}}
    assert len(breaches({"parameters": old}, {"parameters": new})) == count

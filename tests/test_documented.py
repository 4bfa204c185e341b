"""Every command and flag stands in docs/commands.md."""

import re
from pathlib import Path

import pytest
import typer

from bagofcolors.cli.app import app

MANUAL = (Path(__file__).parents[1] / "docs" / "commands.md").read_text("utf-8")
GROUP = typer.main.get_group(app)
COMMON, *_PARTS = re.split(r"^## (.*)$", MANUAL, flags=re.MULTILINE)
SECTIONS = dict(zip(_PARTS[::2], _PARTS[1::2], strict=True))


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z0][a-z-]*", text))


def flags_of(command):
    options = (one for one in command.params if one.param_type_name == "option")
    return {name for one in options for name in (*one.opts, *one.secondary_opts)}


@pytest.mark.parametrize("name", GROUP.commands)
def test_a_command_has_a_section_with_each_of_its_flags(name):
    assert f"boc {name}" in SECTIONS and f"Example: boc {name}" in GROUP.commands[name].help
    assert flags_of(GROUP.commands[name]) - flags_in(COMMON + SECTIONS[f"boc {name}"]) == set()


def test_the_flags_of_boc_itself_stand_at_the_top():
    assert flags_of(GROUP) - flags_in(COMMON) == set()


def test_no_section_describes_a_command_that_does_not_exist():
    assert {title.split()[1] for title in SECTIONS if title.startswith("boc ")} <= set(GROUP.commands)

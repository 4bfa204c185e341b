import csv
import io
import os
import sys

import pytest
import typer

from bagofcolors import BocError
from bagofcolors.cli.app import app
from bagofcolors.cli.output import print_paths, print_table

ODD = ["/a b", "/é中", "/\x1b[31m", os.fsdecode(b"/\xff"), '/"q",']
SINGLE = [
    (name, flag.opts[0])
    for name, command in typer.main.get_group(app).commands.items()
    for flag in command.params
    if flag.param_type_name == "option" and not (flag.multiple or flag.is_flag)
]


def test_no_command_drops_a_repeated_value(boc):
    assert {("search", "--db"), ("search", "--text"), ("clean", "--to"), ("eval", "--model")} < set(SINGLE)
    for command, flag in SINGLE:
        result = boc(command, flag, "1", flag, "2")
        assert (result.code, result.out) == (2, "")
        assert flag in result.err
        assert "2 times" in result.err


@pytest.mark.parametrize(
    "arguments",
    [
        "search --text=a --text b",
        "search a.jpg -k1 -k 2",
        "train a -o x --output y",
        "train a -o x --stretch --no-stretch",
        "search a.jpg --voting hamming=1,hamming=2",
    ],
)
def test_nor_when_it_is_spelled_another_way(boc, arguments):
    result = boc(*arguments.split())
    assert result.code == 2
    assert "give it once" in result.err


def test_paths_reach_a_program_exactly_and_once(capsysbinary):
    print_paths([*ODD, "/two\nlines", ODD[0], None], nul=True)
    out, err = capsysbinary.readouterr()
    assert out.split(b"\0") == [*map(os.fsencode, ODD), b"/two\nlines", b""]
    assert b"1 image with an id" in err


def test_a_line_break_never_makes_two_paths(capsysbinary):
    with pytest.raises(BocError, match="-0"):
        print_paths(["/keep.jpg\n/other.jpg", *ODD])
    assert capsysbinary.readouterr().out.splitlines() == list(map(os.fsencode, ODD))


def test_a_terminal_gets_no_control_codes(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_paths(["/\x1b[31m", "/two\nlines"])
    assert capsys.readouterr().out == "/\\x1b[31m\n/two\\nlines\n"


def test_a_table_keeps_text_from_becoming_a_formula(capsys):
    print_table(["=key", "b"], [["=1+1", " @x"], ["\t=1", '-"a",b'], [-3, -0.5], [None, True]])
    assert list(csv.reader(io.StringIO(capsys.readouterr().out))) == [
        ["'=key", "b"],
        ["'=1+1", "' @x"],
        ["\\t=1", '\'-"a",b'],
        ["-3", "-0.5000"],
        ["", "true"],
    ]

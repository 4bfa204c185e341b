import os

import pytest

from bagofcolors.cli.app import with_wildcards_expanded


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("search *.jpg -k 3", "search a.jpg b.jpg -k 3"),
        ("search --json ?.jpg", "search --json a.jpg b.jpg"),
        ("index --exclude *.jpg *.jpg", "index --exclude *.jpg a.jpg b.jpg"),
        ("index --exclude=*.jpg .", "index --exclude=*.jpg ."),
        ("index --exclude --db *.jpg", "index --exclude --db a.jpg b.jpg"),
        ("search c[1].png c[1].* *.gif", "search c[1].png c[1].png *.gif"),
        ("search *.tif", f"search .{os.sep}-k.tif"),
        ("search -- -*.tif", f"search -- .{os.sep}-k.tif"),
        ("--version", "--version"),
        ("", ""),
    ],
)
def test_on_windows_paths_are_expanded_and_the_values_of_flags_are_not(
    typed, expected, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name in ("b.jpg", "a.jpg", "c[1].png", "c1.png", "-k.tif"):
        (tmp_path / name).touch()
    assert with_wildcards_expanded(typed.split()) == expected.split()

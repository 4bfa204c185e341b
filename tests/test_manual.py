"""The manual's jobs and the docstrings' examples, run as they are written."""

import doctest
import inspect
import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image

import bagofcolors
from bagofcolors import Index
from tests.cleaning import archive
from tests.cleaning.album import state
from tests.drawn import save_scenes, scene
from tests.indexing.helpers import REPOSITORY

SIZE = 480, 360
PUBLIC = [getattr(bagofcolors, name) for name in bagofcolors.__all__]
METHODS = [
    method for name, method in inspect.getmembers(Index, inspect.isroutine) if not name.startswith("_")
]
FUNCTIONS = [one for one in PUBLIC if inspect.isfunction(one)]


def save(path, image, taken=None):
    exif = Image.Exif()
    if taken:
        exif.get_ifd(0x8769)[0x9003] = taken
    Path(path).parent.mkdir(exist_ok=True)
    image.save(path, quality=92, exif=exif.tobytes())


def view(seed, number=0):
    return scene(seed, SIZE).crop((4 * number, 3 * number, 440 + 4 * number, 330 + 3 * number))


@pytest.fixture
def job(boc, tmp_path, monkeypatch):
    """Run one section's commands in a folder of their own, and return what each printed."""
    monkeypatch.chdir(tmp_path)

    def run(title, code=0):
        section = (REPOSITORY / "docs/jobs.md").read_text("utf-8").split(f"## {title}\n")[1].split("\n## ")[0]
        for sheet in re.findall("```csv\n(.*?)```", section, re.DOTALL):
            Path("stock.csv").write_text(sheet)
        lines = "".join(re.findall("```sh\n(.*?)```", section, re.DOTALL)).splitlines()
        results = [boc(*shlex.split(line.partition(" > ")[0])[1:]) for line in lines]
        assert [result.err for result in results[:-1] if result.code > code] == [] and results[
            -1
        ].code == code
        return [result.out for result in results]

    return run


def test_merging_backups(job):
    before = state(archive.build(Path()) / "Pictures")
    _, folders, plan, _ = job("Merging backups")
    assert folders.count("Wholly held") == folders.count("Mostly held") == 1 and "Nothing was moved" in plan
    assert state(Path("Pictures")) == before and not Path("Backup 2020").exists()
    assert list(state(Path("Old laptop"))) == ["2021/letter.txt"]


def test_the_takeout(job):
    before = state(archive.build(Path()) / "Takeout")
    job("A Google Takeout")
    assert set(state(Path("Takeout"))) == {name for name in before if "Summer trip" not in name}


def test_checking_a_card(job):
    shutil.copytree(archive.build(Path()) / "Pictures/2019", "card")
    archive.fill(Path("card"), {"new.mp4": archive.video(9)})
    _, report, paths = job("Checking a card before you wipe it", code=1)
    assert "6 held" in report and "1 missing" in report and paths == f"{Path('card/new.mp4').resolve()}\0"


def test_the_family_archive(job):
    for number in range(2):
        save(f"archive/burst-{number}.jpg", view(1, number), f"2019:06:30 12:00:0{number}")
    save("archive/later.jpg", view(2), "2021:01:01 10:00:00")
    shutil.copy("archive/later.jpg", "archive/later copy.jpg")
    save("garden.jpg", view(1, 8))
    _, found, bursts, plan, _ = job("A family archive")
    assert found.count("verified") == 2 and "later" not in found
    assert "burst-0.jpg" in bursts and "burst-1.jpg" in bursts and "later copy.jpg" in plan
    assert [path.name for path in Path("spare-copies").rglob("*.jpg")] == ["later copy.jpg"]


def test_the_shop(job):
    for name, image in {
        "boot-front": view(1),
        "boot-side": view(1, 9),
        "sandal": view(2),
        "slipper": view(3),
    }.items():
        save(f"catalog/{name}.jpg", image)
    save("customer.jpg", view(1, 4))
    _, annotated, first, second = job("A shop")
    assert "4 images" in annotated and "catalog" not in second
    assert re.findall(r"catalog.([a-z]+)", first) == ["boot", "slipper"]


def test_the_reconstruction(job):
    for number in range(3):
        save(f"scene/{number}.jpg", view(1, 5 * number))
    pairs = sorted(sorted(line.split()) for line in job("Pairs for a 3D reconstruction")[1].splitlines())
    assert pairs == [["0.jpg", "1.jpg"], ["0.jpg", "2.jpg"], ["1.jpg", "2.jpg"]]


@pytest.fixture(scope="module")
def examples_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    save_scenes(folder / "photos", range(6), size=SIZE)
    scene(3, SIZE).crop((60, 40, 400, 300)).save(folder / "crop.png")
    return folder


@pytest.mark.parametrize(
    "documented",
    [one for one in (Index, *METHODS, *FUNCTIONS) if ">>>" in (one.__doc__ or "")],
    ids=lambda one: one.__name__,
)
def test_a_docstrings_example_runs(documented, examples_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples_folder, tmp_path / "here"))
    with Index.open("example.boc", create=True) as index:
        index.add("photos")
        names = {name: getattr(bagofcolors, name) for name in bagofcolors.__all__} | {"index": index}
        example = doctest.DocTestParser().get_doctest(
            inspect.getdoc(documented), names, documented.__name__, None, 0
        )
        failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@pytest.mark.parametrize("function", [*METHODS, *FUNCTIONS], ids=lambda one: one.__qualname__)
def test_a_docstring_explains_every_parameter(function):
    text = inspect.getdoc(function)
    names = [name for name in inspect.signature(function).parameters if name != "self"]
    assert [
        name for name in names if not re.search(rf"`{name}`|^ +(\w+, )*{name}(, \w+)*:", text, re.MULTILINE)
    ] == []


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            path = page.parent / target if target else page
            titles = (
                re.findall("^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
                if anchor and path.exists()
                else []
            )
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            if not path.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {target}#{anchor}")
    assert broken == []

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw, ImageFont, ImageOps

from bagofcolors import Index
from bagofcolors.duplicates import candidates
from benchmarks import edits
from tests.drawn import save_scenes, scene

SIZE = 480, 360


def groups(tmp_path, images, features="all"):
    with Index.open(tmp_path / "index", create=True, features=features) as index:
        index.add_images([*images.items(), *((seed, scene(seed)) for seed in range(100, 104))])
        return [[member.id for member in group.members] for group in index.duplicates()]


def shot_at(image, time, path):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = time
    image.save(path, exif=exif, quality=90)


@pytest.mark.parametrize("kind", edits.COPY_EDITS)
def test_each_edit_is_a_copy(tmp_path, kind):
    image = Image.fromarray(skimage.data.astronaut())
    copy = edits.COPY_EDITS[kind](image, np.random.default_rng(0)).data
    assert groups(tmp_path, {"original": image, "copy": copy}) == [["original", "copy"]]


@pytest.mark.parametrize("kind", ["resized", "recompressed", "mirrored", "64×64, squashed", "32 pixels"])
def test_whole_copies_need_no_keypoints(tmp_path, kind):
    image = scene(1, SIZE)
    copy = edits.COPY_EDITS[kind](image, np.random.default_rng(0)).data
    images = {"original": image, "copy": copy, "turned": image.reduce(2).rotate(90, expand=True)}
    assert list(map(set, groups(tmp_path, images, "color"))) == [set(images)]


def test_copies_among_tiny_images(tmp_path):
    images = {str(seed): scene(seed, (128, 128)).reduce(4) for seed in range(40)}
    assert groups(tmp_path, images | {"copy": edits.jpeg(images["7"], 80)}) == [["7", "copy"]]


def test_the_uncropped_copy_is_best_even_if_it_is_smaller(tmp_path):
    image = scene(1, (960, 720))
    images = {"crop": image.crop((100, 80, 900, 650)), "small": image.reduce(3), "whole": image.reduce(2)}
    assert groups(tmp_path, images) == [["whole", "small", "crop"]]


@pytest.mark.slow
def test_many_copies_make_one_group(tmp_path):
    image = scene(1, SIZE)
    images = {
        f"{size} {quality}": edits.jpeg(image.reduce(size), quality)
        for size in (1, 3)
        for quality in range(50, 95)
    }
    assert list(map(set, groups(tmp_path, images))) == [set(images)]


def test_another_shot_is_no_copy(tmp_path):
    wide = scene(1, (640, 480))
    tilted = wide.transform(
        wide.size,
        Image.Transform.PERSPECTIVE,
        (0.9, 0.03, 10, 0, 0.93, 5, -1e-4, 5e-5),
        Image.Resampling.BICUBIC,
    )
    images = {"left": wide.crop((0, 0, 560, 480)), "panned": wide.crop((80, 0, 640, 480)), "tilted": tilted}
    assert groups(tmp_path, images) == []


@pytest.mark.parametrize(
    ("source", "other", "side"), [(113200, 113201, 64), (112600, 112602, 64), (120300, 120301, 181)]
)
def test_a_small_copy_does_not_unite_two_close_shots(tmp_path, data, source, other, side):
    paths = {name: data / "holidays" / f"{name}.jpg" for name in (source, other)}
    image = Image.open(paths[source])
    copy = edits.jpeg(edits.scaled(image, side / max(image.size)))
    assert groups(tmp_path, paths | {"copy": copy}) == [[source, "copy"]]


def test_a_collage_does_not_chain_its_pictures(tmp_path):
    first, second = scene(1, SIZE), scene(2, SIZE)
    assert groups(tmp_path, {"first": first, "second": second, "collage": np.hstack([first, second])}) == []


def test_the_halves_of_one_picture_are_its_crops(tmp_path):
    image = scene(1, (640, 480))
    images = {"whole": image, "left": image.crop((0, 0, 320, 480)), "right": image.crop((320, 0, 640, 480))}
    ((best, *others),) = groups(tmp_path, images)
    assert (best, set(others)) == ("whole", {"left", "right"})


def test_a_crop_with_a_border_or_a_turn_is_a_copy(tmp_path):
    image = scene(1, (640, 480))
    crop = image.crop((0, 90, 500, 480))
    for name, copy in (
        ("bordered", ImageOps.expand(crop, 30, "white")),
        ("turned", crop.rotate(12, expand=True)),
    ):
        assert groups(tmp_path / name, {"original": image, name: copy}) == [["original", name]]


@pytest.mark.parametrize("features", ["all", "color"])
def test_gradients_and_slides_on_one_gradient_differ(tmp_path, features):
    ramp = Image.linear_gradient("L").resize(SIZE)
    images = {
        ends[0]: ImageOps.colorize(ramp, *ends)
        for ends in (("red", "yellow"), ("blue", "white"), ("black", "green"))
    }
    for title in ("Our results", "What comes next", "Thank you"):
        images[title] = slide = ImageOps.colorize(ramp, "navy", "teal")
        ImageDraw.Draw(slide).text((240, 70), title, "white", ImageFont.load_default(44), "mm")
    assert groups(tmp_path, images, features) == []


def test_a_shared_watermark_or_backdrop_makes_no_copy(tmp_path):
    images = {f"marked {seed}": edits.watermark(scene(seed, SIZE)) for seed in range(3)}
    for seed in range(3):
        images[f"product {seed}"] = backdrop = scene(50, SIZE)
        backdrop.paste(scene(60 + seed, (160, 120)), (160, 120))
        images[f"aside {seed}"] = backdrop = scene(51, SIZE)
        backdrop.paste(scene(70 + seed, (190, 145)), (20, 190))
    assert groups(tmp_path, images) == []


@pytest.mark.parametrize("features", ["all", "color"])
def test_different_blank_pages_are_not_duplicates(tmp_path, features):
    random = np.random.default_rng(0)
    images = {f"scan {n}": random.normal(245, 2, (400, 300)).astype(np.uint8) for n in range(3)}
    images |= {color: Image.new("RGB", (300, 400), color) for color in ("white", "ivory", "black")}
    assert groups(tmp_path, images, features) == []


def test_a_burst_is_never_joined_even_through_a_copy_without_a_time(tmp_path):
    shot_at(scene(1, SIZE), "2020:01:01 10:00:00", tmp_path / "a.jpg")
    shot_at(scene(1, SIZE), "2020:01:01 10:00:01", tmp_path / "b.jpg")
    images = {"a": tmp_path / "a.jpg", "b": tmp_path / "b.jpg", "export": scene(1, SIZE).reduce(2)}
    assert groups(tmp_path, images) == [["a", "export"]]


def test_a_raw_file_and_its_jpeg_are_kept_apart_but_an_export_is_a_copy(tmp_path, data):
    import rawpy

    folder = tmp_path / "photos"
    folder.mkdir()
    (folder / "chart.dng").write_bytes((data / "formats/tinydng/colorchart.dng").read_bytes())
    with rawpy.imread(str(folder / "chart.dng")) as raw:
        Image.fromarray(raw.postprocess(use_camera_wb=True)).save(folder / "chart.JPG")
    with Index.open(tmp_path / "index", create=True) as index:
        index.add(folder)
        assert index.duplicates() == []
        (folder / "chart.JPG").rename(folder / "export.jpg")
        index.add()
        assert [group.paths for group in index.duplicates()] == [
            [str(folder / "chart.dng"), str(folder / "export.jpg")]
        ]


def test_the_command_reports_kinds_without_opening_a_photo(tmp_path, boc):
    folder = tmp_path / "photos"
    one, two, _ = save_scenes(folder, [1, 2, 3])
    (folder / "twin.png").write_bytes(one.read_bytes())
    scene(2).reduce(2).save(folder / "small.jpg")
    boc("index", folder)
    folder.rename(tmp_path / "unplugged")
    identical, edited = boc("duplicates", "--json").records
    assert (identical["kind"], identical["paths"]) == ("identical", [str(one), str(folder / "twin.png")])
    assert (edited["kind"], edited["paths"]) == ("edited", [str(two), str(folder / "small.jpg")])
    assert (
        edited["members"][1].items()
        >= {"path": str(folder / "small.jpg"), "id": None, "width": 120, "height": 90}.items()
    )
    assert edited["members"][1]["bytes"] == (tmp_path / "unplugged/small.jpg").stat().st_size
    assert "2 identical files" in boc("duplicates").out


def test_against_lists_what_the_other_index_repeats(tmp_path, boc):
    same, edited, _ = save_scenes(tmp_path / "test", [1, 2, 3], size=SIZE)
    leaked, _ = save_scenes(tmp_path / "train", [1, 4], size=SIZE)
    scene(2, SIZE).crop((50, 50, 400, 300)).save(tmp_path / "train/crop.jpg")
    boc("index", tmp_path / "test")
    boc("index", tmp_path / "train", "--db", tmp_path / "other")
    records = boc("duplicates", "--against", tmp_path / "other", "--json").records
    found = {
        record["path"]: [(match["path"], match["kind"]) for match in record["matches"]] for record in records
    }
    assert found == {
        str(same): [(str(leaked), "identical")],
        str(edited): [(str(tmp_path / "train/crop.jpg"), "edited")],
    }


def test_groups_do_not_depend_on_the_order_of_indexing(tmp_path):
    random = np.random.default_rng(0)
    images = {
        f"{seed} {kind}": edit(scene(seed, SIZE), random).data
        for seed in (1, 2)
        for kind, edit in edits.COPY_EDITS.items()
    }
    forwards = groups(tmp_path / "a", images)
    assert len(forwards) == 2
    assert forwards == groups(tmp_path / "b", dict(reversed(images.items())))


def test_fingerprints_pair_turned_pictures_and_few_others():
    random = np.random.default_rng(0)
    grey = random.integers(0, 256, (2000, 32, 32), np.uint8)
    turned = np.rot90(grey[:100], axes=(1, 2))
    found = candidates.by_fingerprint(candidates.fingerprints(turned), candidates.fingerprints(grey))
    pairs = {(first, second) for first, second, _ in found}
    assert pairs >= {(n, n) for n in range(100)}
    assert len(pairs) < 120

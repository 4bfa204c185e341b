"""Frames and pages become the same upright pictures that a player or a viewer shows."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image, ImageOps

from bagofcolors.core.parts import FilePart
from bagofcolors.features.keyframes import chosen_parts
from bagofcolors.features.model import Model
from bagofcolors.images import packets, video
from bagofcolors.images.decode import decode
from bagofcolors.images.parts import PartOf, kind_of, survey
from tests.drawn import scene
from tests.films import av, difference, shots, stroll, write_film, write_pdf

AREA = 640 * 480
CODING = 8  # levels by which coding changes a drawn scene, at most


def chosen(path):
    palette, spans = Model.load().palette, range(survey(str(path)).spans)
    return [(part, decode(one, AREA)) for n in spans for part, one in chosen_parts(str(path), n, palette)]


def picture_at(path, region=None, **part):
    return decode(PartOf(str(path), FilePart(**part)), AREA, region)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("long groups.mp4", "libx264", {"sc_threshold": "0"}),
        ("phone.mov", "libx264", {"sc_threshold": "0", "g": "25", "bf": "0"}),
        ("open groups.mkv", "libx264", {"x264-params": "open-gop=1:keyint=37:scenecut=0"}),
        ("camcorder.mts", "libx264", {"g": "13", "crf": "16"}),
        ("dvd.mpg", "mpeg2video", {"g": "15", "bf": "2"}),
        ("old.avi", "mpeg4", {"bf": "2"}),
        ("camera.avi", "mjpeg", {}),
    ],
)
@pytest.mark.parametrize("large", [0, video.LARGE_FRAME])
def test_every_shot_of_a_second_is_kept_once(tmp_path, monkeypatch, name, codec, options, large):
    monkeypatch.setattr(video, "LARGE_FRAME", large)
    seconds, size = [3.32, 1, 14.2, 1, 1, 1, 2.4, 1], (96, 64)
    frames = shots(*enumerate(seconds), rate=25, size=size)
    path = write_film(tmp_path / name, frames, 25, codec, options)
    assert kind_of(str(path)) == "video"
    assert survey(str(path)).length == pytest.approx(sum(seconds), abs=0.15)
    scenes, starts, seen = [scene(seed, size) for seed in range(len(seconds))], np.cumsum([0, *seconds]), []
    for part, picture in chosen(path):
        seen.append(int(np.argmin([difference(picture.pixels, one) for one in scenes])))
        assert starts[seen[-1]] - 0.1 <= part.time <= starts[seen[-1] + 1] + 0.1
        assert difference(picture_at(path, time=part.time).pixels, scenes[seen[-1]]) < CODING
    assert seen == sorted(seen) and set(seen) == set(range(len(seconds)))
    assert len(seen) <= len(seconds) + 1  # the second span starts afresh


@pytest.mark.parametrize(("group", "large", "each"), [(10, False, 1), (20, False, 11), (20, True, 1)])
def test_the_end_of_a_group_of_pictures_is_not_decoded(tmp_path, monkeypatch, group, large, each):
    """The last group is, since no keyframe follows it."""
    monkeypatch.setattr(video, "LARGE_FRAME", 0 if large else video.LARGE_FRAME)
    decoded, decode_packet = [], packets.PacketDecoder._decode
    monkeypatch.setattr(
        packets.PacketDecoder, "_decode", lambda *all: decoded.append(all[1]) or decode_packet(*all)
    )
    path = write_film(tmp_path / "a.mp4", shots((1, 16)), options={"g": str(group), "bf": "0"})
    assert len(list(chosen_parts(str(path), 0, Model.load().palette))) == 1
    assert len(list(filter(None, decoded))) == each * (160 // group - 1) + group


def test_a_scene_that_keeps_moving_gets_a_frame_every_few_seconds(tmp_path):
    times = [part.time for part, _ in chosen(write_film(tmp_path / "a.mp4", stroll(1, 19, size=(160, 120))))]
    assert np.diff([*times, 19]).max() <= 5.1 and len(times) <= 19 / 2


def test_a_photo_that_dissolves_in_and_out_is_kept_when_it_is_clear(tmp_path):
    before, photo = scene(1), scene(2)
    shares = [0] * 20 + [*np.linspace(0, 1, 10)] + [1] * 11 + [*np.linspace(1, 0, 10)] + [0] * 10
    path = write_film(tmp_path / "a.mp4", [Image.blend(before, photo, share) for share in shares])
    assert min(difference(picture.pixels, photo) for _, picture in chosen(path)) < CODING


def test_frames_that_are_held_for_long_keep_their_times(tmp_path):
    times = [0, 0.04, 0.08, 5, 5.04, 12, 30, 30.04, 30.08, 41]
    seeds = [1, 1, 2, 3, 4, 5, 6, 6, 7, 8]
    path = write_film(tmp_path / "screen.mp4", map(scene, seeds), times=times, options={"sc_threshold": "0"})
    assert {0.08, 5.04, 12, 30.08, 41} <= {part.time for part, _ in chosen(path)}
    for time, seed in [(4, 2), (5, 3), (11.9, 4), (29, 5), (35, 7), (41, 8)]:
        assert difference(picture_at(path, time=time).pixels, scene(seed)) < CODING


@pytest.mark.parametrize(
    ("degrees", "mirrored"), [(90, False), (-90, False), (180, False), (0, True), (90, True)]
)
def test_a_turned_video_is_upright(tmp_path, degrees, mirrored):
    def turn(container, stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    path = write_film(tmp_path / "a.mp4", shots((1, 0.3)), prepare=turn)
    upright = scene(1).rotate(degrees, expand=True)
    upright = ImageOps.mirror(upright) if mirrored else upright
    picture = picture_at(path)
    assert (picture.width, picture.height) == upright.size
    assert difference(picture.pixels, upright) < CODING
    assert difference(picture_at(path, (10, 20, 100, 60)).pixels, upright.crop((10, 20, 110, 80))) < CODING


def test_pixels_are_made_square(tmp_path):
    def widen(container, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    picture = picture_at(write_film(tmp_path / "a.mp4", shots((1, 0.3)), prepare=widen))
    assert (picture.width, picture.height) == picture.pixels.shape[1::-1] == (320, 180)


def test_bars_count_as_no_colour_but_a_dark_ground_does(tmp_path):
    barred, lamp = Image.new("RGB", (240, 180)), Image.new("RGB", (240, 180))
    barred.paste(scene(1, (240, 132)), (0, 24))
    for corner in (40, 40), (180, 120):
        lamp.paste("yellow", (*corner, corner[0] + 20, corner[1] + 20))
    path = write_film(tmp_path / "a.mp4", [barred] * 10 + [lamp] * 10)
    shown = np.flatnonzero(picture_at(path, time=0).alpha[:, 100])
    assert abs(shown[0] - 24) <= 2 and abs(shown[-1] - 155) <= 2
    assert picture_at(path, time=1.5).alpha is None


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"creation_time": "2021-06-05T10:00:00Z"}, datetime(2021, 6, 5, 10, tzinfo=UTC)),
        (
            {
                "creation_time": "2021-06-05T10:00:00Z",
                "com.apple.quicktime.creationdate": "2021-06-05T12:00:00+0200",
            },
            datetime(2021, 6, 5, 12, tzinfo=UTC),
        ),
        ({}, datetime.fromtimestamp(0, UTC)),
    ],
)
def test_the_date_is_the_cameras_own(tmp_path, tags, expected):
    path = write_film(
        tmp_path / "a.mov",
        shots((1, 0.2)),
        prepare=lambda container, _: container.metadata.update(tags),
        container_options={"movflags": "use_metadata_tags"},
    )
    assert picture_at(path).captured == 1000 * expected.timestamp()


def test_hdr_is_tone_mapped(tmp_path):
    def as_pq(container, stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = 16, 9

    paper_white = Image.new("RGB", (64, 64), (148,) * 3)  # 203 nits, which looks mid-grey if taken for sRGB
    assert picture_at(write_film(tmp_path / "a.mp4", [paper_white], prepare=as_pq)).pixels.mean() > 200


def test_a_video_that_states_no_length_is_measured(tmp_path):
    path = write_film(
        tmp_path / "a.mkv", shots((1, 21), (2, 2), size=(96, 64)), container_options={"live": "1"}
    )
    with av.open(str(path)) as container:
        assert container.duration is None
    assert survey(str(path)) == (pytest.approx(23, abs=0.2), 2, None)
    assert difference(chosen(path)[-1][1].pixels, scene(2, (96, 64))) < CODING


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp"])
def test_an_animation_is_a_video_however_brief_its_frames(tmp_path, suffix):
    path, still = tmp_path / f"a{suffix}", tmp_path / f"still{suffix}"
    scene(1).save(path, save_all=True, append_images=[scene(2), scene(3)], duration=[100, 50, 400])
    scene(1).save(still)
    assert (kind_of(str(path)), kind_of(str(still))) == ("video", None)
    assert survey(str(path)).length == 0.55
    assert [part.time for part, _ in chosen(path)] == [0, 0.1, 0.15]
    assert difference(picture_at(path, time=0.12).pixels, scene(2)) < CODING


@pytest.mark.parametrize("suffix", [".pdf", ".tif"])
def test_every_page_of_a_document_is_kept(tmp_path, suffix):
    pytest.importorskip("pypdfium2")
    pages, path = [scene(seed // 2, (120, 160)) for seed in range(10)], tmp_path / f"a{suffix}"
    pages[0].save(path, save_all=True, append_images=pages[1:])
    assert (kind_of(str(path)), survey(str(path))) == ("document", (10, 2, None))
    found = chosen(path)
    assert [part.page for part, _ in found] == [*range(1, 11)]
    assert all(difference(one.pixels, page) < CODING for (_, one), page in zip(found, pages, strict=True))


def test_pages_and_their_regions_are_drawn_from_many_threads(tmp_path):
    pytest.importorskip("pypdfium2")
    path = write_pdf(tmp_path / "a.pdf", [scene(seed) for seed in range(4)])
    with ThreadPoolExecutor(4) as pool:
        pictures = list(pool.map(lambda n: picture_at(path, (240, 0, 240, 180), page=n % 4 + 1), range(24)))
    for n, picture in enumerate(pictures):
        assert (picture.width, picture.height) == (480, 360)
        assert difference(picture.pixels, scene(n % 4).crop((120, 0, 240, 90))) < CODING

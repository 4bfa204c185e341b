"""A file that cannot be read gets one sentence, and none makes us open another."""

import socket
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image

from bagofcolors.core.errors import ImageError, MissingExtraError
from bagofcolors.core.parts import FilePart
from bagofcolors.features.keyframes import chosen_parts
from bagofcolors.features.model import Model
from bagofcolors.images import parts, reel, video
from bagofcolors.images.decode import decode
from bagofcolors.images.parts import PartOf, kind_of, survey
from tests.drawn import scene
from tests.films import av, shots, stroll, write_film, write_pdf

pytest.importorskip("pypdfium2")


def refusal(path):
    with pytest.raises(ImageError) as caught:
        survey(str(path))
    return str(caught.value)


def read_all(path):
    spans, palette = range(survey(str(path)).spans), Model.load().palette
    return [decode(one, 4096) for span in spans for _, one in chosen_parts(str(path), span, palette)]


def pdf_of(*objects, trailer=b""):
    body = b"".join(b"%d 0 obj %s endobj\n" % (number, one) for number, one in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer <</Root 1 0 R " + trailer + b">>\n%%EOF"


def test_sound_alone(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux(stream.encode(silence) + stream.encode())
    assert refusal(tmp_path / "a.mp4") == "The file has sound only."
    assert kind_of(str((tmp_path / "a.mp4").rename(tmp_path / "a.m4a"))) is None


def test_files_that_are_empty_or_cut_off(tmp_path):
    film, paper = write_film(tmp_path / "a.mp4", stroll(1, 1)), write_pdf(tmp_path / "a.pdf", [scene(1)])
    film.write_bytes(film.read_bytes()[:3000])
    paper.write_bytes(paper.read_bytes()[:300])
    (tmp_path / "b.mkv").touch()
    assert refusal(film) == "The video is damaged, cut off or in no known format."
    assert refusal(paper) == "The PDF is damaged or cut off."
    assert refusal(tmp_path / "b.mkv") == "The file is empty."


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_what_remains_of_a_cut_off_video_is_read(tmp_path, name):
    fast_start = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = write_film(tmp_path / name, stroll(1, 8, size=(160, 120)), container_options=fast_start)
    assert survey(str(path)).warning is None
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    length, _, warning = survey(str(path))
    assert 2 < length < 6 and warning == f"The video is cut off after {length:.0f} of its 8 seconds."
    assert read_all(path)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.pdf", "a.gif", "a.tif"])
def test_random_damage_gives_pictures_or_a_sentence(tmp_path, name):
    path, frames = tmp_path / name, list(stroll(1, 1, size=(96, 64)))
    if name[-3:] in ("pdf", "gif", "tif"):
        frames[0].save(path, save_all=True, append_images=frames[1:3])
    else:
        write_film(path, frames)
    whole, random, read = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(0), 0
    for _ in range(15):
        damaged = whole.copy()
        damaged[random.integers(len(whole), size=12)] = random.integers(256, size=12)
        path.write_bytes(damaged.tobytes())
        with suppress(ImageError):
            read += bool(read_all(path))
    assert read


def test_a_pdf_with_a_password(tmp_path):
    lock = b"<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%s>>>" % (b"ab" * 32, b"cd" * 32)
    pages = b"<</Type/Pages/Kids[3 0 R]/Count 1>>", b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>"
    content = pdf_of(b"<</Type/Catalog/Pages 2 0 R>>", *pages, lock, trailer=b"/Encrypt 4 0 R/ID[<00><00>]")
    (tmp_path / "a.pdf").write_bytes(content)
    assert refusal(tmp_path / "a.pdf") == "The PDF needs a password; save a copy without one."


def test_limits(tmp_path, monkeypatch):
    wide = write_film(tmp_path / "wide.avi", [Image.new("RGB", (64, 48))], codec="mjpeg")
    monkeypatch.setattr(video, "MOST_FRAME_PIXELS", 3000)
    assert refusal(wide).startswith("The video is 64×48, past the limit of")
    long = write_film(tmp_path / "long.mkv", shots((1, 0.2), size=(32, 32)), times=[0, 49 * 3600])
    assert refusal(long) == "The video is past the limit of 48 hours."
    monkeypatch.setattr(reel, "MOST_PAGES", 2)
    assert (
        refusal(write_pdf(tmp_path / "a.pdf", [scene(1)] * 3)) == "The document is past the limit of 2 pages."
    )


def test_a_vast_page_is_drawn_small(tmp_path):
    pages = b"<</Type/Pages/Kids[3 0 R]/Count 1>>", b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 900000 900000]>>"
    (tmp_path / "a.pdf").write_bytes(pdf_of(b"<</Type/Catalog/Pages 2 0 R>>", *pages))
    picture = decode(PartOf(str(tmp_path / "a.pdf"), FilePart(page=1)), 100, (0, 0, 10, 10))
    assert (picture.width, picture.height) == (4000, 4000)


@pytest.mark.parametrize(("name", "extra"), [("a.mp4", "video"), ("a.pdf", "pdf")])
def test_a_missing_extra_is_named(tmp_path, monkeypatch, name, extra):
    (tmp_path / name).write_bytes(b"content")
    monkeypatch.setattr(parts, "find_spec", lambda _: None)
    with pytest.raises(MissingExtraError, match=rf"install bagofcolors\[{extra}\]"):
        survey(str(tmp_path / name))


@pytest.fixture
def listener():
    """The address of a port of our own, to which nobody may connect."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/other.ts"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_playlists_are_not_followed(tmp_path, listener, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_film(tmp_path / "other.ts", shots((1, 1)))
    concat = "ffconcat version 1.0\nfile '{}'\n"
    (tmp_path / "a.mp4").write_text(concat.format("other.ts"))
    with av.open(str(tmp_path / "a.mp4")) as container:  # left to itself, FFmpeg does follow it
        assert next(container.decode(video=0))
    for playlist in concat, "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n":
        for target in "other.ts", listener:
            (tmp_path / "a.mp4").write_text(playlist.format(target))
            assert refusal(tmp_path / "a.mp4") == "The video is damaged, cut off or in no known format."


def test_a_name_is_only_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_film(tmp_path / "other.ts", shots((1, 1)))
    (tmp_path / "concat:other.ts|other.ts|.mp4").write_bytes(b"no film")
    assert refusal("concat:other.ts|other.ts|.mp4") == "The video is damaged, cut off or in no known format."


def test_a_pdfs_scripts_and_outside_pictures_are_left_alone(tmp_path, listener):
    (tmp_path / "black.raw").write_bytes(bytes(4))
    image = b"<</Subtype/Image/Width 2/Height 2/BitsPerComponent 8/ColorSpace/DeviceGray/Length 4/F %s>>"
    drawing = b"99 0 0 99 0 0 cm /A Do /B Do"
    content = pdf_of(
        b"<</Type/Catalog/Pages 2 0 R/OpenAction<</S/JavaScript/JS(app.launchURL('%s'))>>>>"
        % listener.encode(),
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R"
        b"/Resources<</XObject<</A 5 0 R/B 6 0 R>>>>>>",
        b"<</Length %d>>stream\n%s\nendstream" % (len(drawing), drawing),
        image % b"<</FS/URL/F(%s)>>" % listener.encode() + b"stream\n\x80\x80\x80\x80\nendstream",
        image % b"(%s)" % bytes(tmp_path / "black.raw") + b"stream\n\x80\x80\x80\x80\nendstream",
    )
    (tmp_path / "a.pdf").write_bytes(content)
    (picture,) = read_all(tmp_path / "a.pdf")
    assert (picture.pixels == 0x80).all()

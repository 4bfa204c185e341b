"""What a file holds besides pixels: read in full, or counted as unknown."""

import dataclasses
import io
import json
import random
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from bagofcolors.containers.contents import Contents, lacking
from bagofcolors.images.decode import decode
from bagofcolors.images.inspection import read_contents
from tests.images import drawing
from tests.images.drawing import ALL, encode, grainy, png_chunk, scene, tiff

KINDS = ["JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "PPM", "AVIF", "HEIF"]
JPEG, PNG = encode(scene(), "JPEG"), encode(scene(), "PNG")


@pytest.fixture
def read(tmp_path):
    def call(content):
        (tmp_path / "file").write_bytes(content)
        return read_contents(tmp_path / "file")

    return call


@pytest.fixture
def lost(read):
    return lambda own, other: lacking(read(own), read(other))


def with_segment(marker, content, at=2, jpeg=JPEG):
    return jpeg[:at] + struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content + jpeg[at:]


def with_chunks(*chunks):
    return PNG[:-12] + b"".join(png_chunk(*chunk) for chunk in chunks) + PNG[-12:]


def tags(first=(), details=(), place=()):
    exif = Image.Exif()
    exif.update(
        {**dict(first), **{tag: dict(own) for tag, own in ((0x8769, details), (0x8825, place)) if own}}
    )
    return exif.tobytes()


def tagged(**directories):
    return encode(scene(), "JPEG", exif=tags(**directories))


def packet(body, attributes=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:a="http://example.org/a/" xmlns:b="http://example.org/b/" {attributes}>'
        f"{body}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def with_xmp(body, attributes=""):
    return encode(scene(), "JPEG", xmp=packet(body, attributes))


def listed(kind, *items):
    return (
        f"<a:list><rdf:{kind}>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:{kind}></a:list>"
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_plain_file_is_whole_and_holds_nothing(read, kind):
    contents = read(encode(scene(), kind))
    assert (contents.whole, contents.damaged, contents.frames) == (True, False, 1)
    assert contents.lossless == (kind in ("PNG", "TIFF", "BMP", "PPM"))
    assert lacking(contents, Contents("")) == []
    assert Contents(**json.loads(json.dumps(vars(contents)))) == contents


@pytest.mark.parametrize("kind", KINDS)
def test_appended_data_is_held_only_by_the_same_data(lost, kind):
    plain = encode(scene(), kind)
    video, other = (b"\0\0\0\x10mpvd" + text for text in (b"a video.", b"another."))
    assert lost(plain + video, plain) and lost(plain + video, plain + other)
    assert lost(plain + video, plain + video) == lost(plain, plain + video) == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_that_is_cut_off_is_not_whole(read, kind):
    content = encode(grainy(), kind)
    for share in (0.999, 0.8, 0.05):
        assert not read(content[: int(len(content) * share)]).whole


@pytest.mark.parametrize("options", [{}, {"subsampling": 0}, {"restart_marker_rows": 1}])
def test_a_jpeg_that_has_lost_a_sector_is_damaged(read, options):
    content = encode(grainy(), "JPEG", quality=90, **options)
    for at in range(2000, len(content) - 2000, 3000):
        assert read(content[:at] + content[at + 512 :]).damaged


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}, {"optimize": True}]
)
def test_a_jpeg_with_a_grey_edge_is_not(read, options):
    pixels = grainy()
    pixels[:, 250:] = 128
    assert read(encode(pixels, "JPEG", **options)).whole


def test_a_png_with_a_wrong_checksum_is_damaged(read):
    assert read(PNG[:-16] + bytes(4) + PNG[-12:]).damaged


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "AVIF", "HEIF"])
def test_broken_bytes_raise_nothing(read, monkeypatch, kind):
    monkeypatch.setattr("bagofcolors.images.frame.MAX_PIXELS", 10**5)  # keeps a corrupted size quick
    content = encode(
        scene(32, 32), kind, exif=tags({315: "Ann"}, {0x9003: "2020"}), xmp=packet("<a:x>1</a:x>")
    )
    chance = random.Random(kind)
    for _ in range(40):
        broken = bytearray(content)
        for _ in range(3):
            broken[chance.randrange(min(len(broken), 700))] = chance.choice(
                (0, 1, 255, chance.randrange(256))
            )
        contents = read(broken)
        assert contents.whole or contents.damaged or contents.unknowns


def test_broken_exif_cannot_hide_a_caption(lost):
    """Whichever byte of the EXIF's structure is broken, the caption still counts."""
    exif = tags({270: "Grandmother in 1961"})
    for at in {*range(6, exif.index(b"Grand"))} - {16, 17}:  # those two are the tag's number
        for value in (0, 0x55, 255):
            assert lost(with_segment(0xE1, exif[:at] + bytes([value]) + exif[at + 1 :]), JPEG), (at, value)


@pytest.mark.parametrize(
    "content",
    [
        with_segment(0xEB, b"JP\0\1jumb c2pa"),
        with_segment(0xEC, b"Ducky\0\1\0\4\0\0\0\x3c\0\2\0\6\0\0\0\1\0A\0\0"),
        with_segment(0xE1, b"http://ns.adobe.com/xmp/extension/\0depth"),
        with_segment(0xFE, b"Lavc58.1 and a note"),
        with_segment(0xFE, b"after the pixels", at=len(JPEG) - 2),
        with_segment(0xED, b"Photoshop 3.0\x008BIM\x07\xd0\0\0\0\0\0\4path"),
        with_segment(0xED, b"Photoshop 3.0\x008BIM\4\4\0\0\0\0\0\x09cut"),
        JPEG[:20] + b"junk between segments" + JPEG[20:],
        with_xmp("<a:unclosed>"),
        with_xmp("<!-- a note -->"),
        with_chunks((b"caBX", b"c2pa")),
        with_chunks((b"zTXt", b"Title\0\0not deflated")),
        with_chunks((b"zTXt", b"Title\0\0" + zlib.compress(b" " * (5 << 20) + b"past the limit"))),
        with_chunks((b"tEXt", b"Raw profile type exif\0\nexif\n4\nnot hexadecimal")),
        with_chunks((b"tEXt", b"exif:Artist\0Ann")),
        with_chunks((b"eXIf", tags({315: "Bob"})[6:]), (b"tEXt", b"exif:Artist\0Ann")),
        tiff(np.dstack([scene(), scene()[..., 0]]), extrasamples=[0]),
        tiff(scene(), extratags=[(37724, "B", 6, b"layers")], metadata=None),
        tiff(np.stack([scene(), scene()]), metadata=None),
        encode(Image.fromarray(scene()).convert("CMYK"), "JPEG"),
        encode(scene(), "JPEG2000"),
        bytes(imagecodecs.jpegxl_encode(scene())),
        drawing.dng((96, 64), size=(96, 64)),
    ],
    ids=range(23),
)
def test_what_is_not_plumbing_counts(lost, content):
    assert lost(content, with_chunks((b"eXIf", tags({315: "Bob"})[6:])))
    assert lost(content, content) == []


@pytest.mark.parametrize(
    "content",
    [
        with_segment(0xEC, b"Ducky\0\1\0\4\0\0\0\x3c\0\0"),
        with_segment(0xFE, b"CREATOR: gd-jpeg v1.0 (using IJG JPEG v80), quality = 82\n"),
        tagged(first={305: "An editor", 274: 1, 282: 72.0, 283: 72.0}, details={0x9286: b"ASCII\0\0\0   "}),
        tagged(place={1: "", 2: (0.0, 0.0, 0.0), 3: "", 4: (0.0, 0.0, 0.0)}),
        encode(scene(), "PNG", dpi=(96, 96), icc_profile=drawing.SRGB_PROFILE),
        encode(scene(), "JPEG", progressive=True) + bytes(100),
        with_chunks((b"tIME", struct.pack(">H5B", 2024, 1, 2, 3, 4, 5)), (b"tEXt", b"date:create\0today")),
    ],
    ids=range(7),
)
def test_plumbing_does_not(lost, content):
    assert lost(content, JPEG) == []


def test_a_tag_is_the_same_in_every_format(lost):
    exif, xmp = tags({315: "Ann"}, {0x829A: 0.01}, {2: (1.0, 2.0, 3.5)}), packet(listed("Bag", "dog"))
    files = [encode(scene(), kind, exif=exif, xmp=xmp) for kind in ("JPEG", "WEBP", "AVIF", "HEIF")]
    hexadecimal = b"Raw profile type exif\0\ngeneric profile\n%8d\n%b\n" % (len(exif), exif.hex().encode())
    files.append(with_chunks((b"tEXt", hexadecimal), (b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp)))
    for content in files:
        assert len(lost(content, JPEG)) == 4
        assert lost(content, files[0]) == lost(files[0], content) == []


def test_imagemagicks_texts_that_repeat_the_exif(lost):
    note = bytes(range(256)) * 8
    exif = tags({271: "Maker"}, {0x829A: 0.04, 0x9291: "007", 0x9AAA: note})
    texts = [b"exif:Make\0Maker", b"exif:ExposureTime\x002/50", b"exif:SubSecTimeOriginal\x00007"]
    texts.append(b"unknown\0" + ", ".join(map(str, note)).encode()[:4093])
    copy = with_chunks((b"eXIf", exif[6:]), *((b"tEXt", text) for text in texts))
    assert lost(copy, encode(scene(), "JPEG", exif=exif)) == []


def test_xmp_is_compared_by_its_structure(lost):
    def faces(*pairs):
        return with_xmp(listed("Bag", *(f"<a:name>{name}</a:name><a:x>{x}</a:x>" for name, x in pairs)))

    assert lost(faces(("Ann", 1), ("Bob", 2)), faces(("Bob", 1), ("Ann", 2))) == ["the XMP property list"]
    assert lost(faces(("Ann", 1)), faces(("Bob", 2), ("Ann", 1))) == []
    assert lost(with_xmp(listed("Seq", "a", "b")), with_xmp(listed("Seq", "b", "a")))
    assert lost(with_xmp("<a:x>1</a:x>"), with_xmp("", 'a:x="1"')) == []
    assert lost(with_xmp("<a:x>1</a:x>"), with_xmp("<b:x>1</b:x>"))
    assert lost(with_xmp("<a:format>a4</a:format>"), JPEG)  # only Dublin Core's is plumbing


def test_the_time_of_saving_counts_where_no_file_has_an_earlier_one(lost):
    saved = tagged(first={306: "2003:07:14 15:02:11"})
    assert lost(saved, JPEG) == lost(saved, tagged(first={306: "2020:01:01 00:00:00"})) == ["its only date"]
    shot = {0x9003: "2003:07:01 12:00:00"}
    assert lost(saved, tagged(details=shot)) == []
    assert lost(saved, tagged(details={0x9003: "2003:07:14 15:02:11", 0x9291: "5"})) == []
    assert lost(tagged(first={306: "Summer 1961"}), saved) == ["a date that cannot be read"]
    assert lost(tagged(first={306: "0000:00:00 00:00:00"}), JPEG) == []
    assert lost(tagged(first={306: "2020:01:01 00:00:00"}, details=shot), tagged(details=shot)) == []


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP"])
def test_a_resolution(lost, kind):
    assert lost(encode(scene(), kind, dpi=(300, 300)), PNG) == ["a resolution of 300 dpi"]
    assert lost(encode(scene(), kind, dpi=(300, 300)), encode(scene(), "PNG", dpi=(300, 300))) == []


def test_numbers_are_compared_in_full(lost):
    here, there = (
        tiff(scene(), extratags=[(33922, "d", 1, x)], metadata=None) for x in (500123.41, 500123.45)
    )
    assert lost(here, there) == ["the tag 33922"]


def test_deeply_nested_xmp_is_read_quickly(lost):
    body = "it's"
    for _ in range(60):
        body = listed("Bag", body)
    assert lost(with_xmp(body), JPEG) == ["the XMP property list"]


def test_a_page_that_is_marked_as_a_preview_may_be_another_picture(read):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(scene(), metadata=None)
        writer.write(grainy(32, 32), metadata=None, subfiletype=1)
    assert read(file.getvalue()).frames == 1 and read(file.getvalue()).unknowns


def test_a_place(lost):
    assert "the tag GPSLongitude" in lost(tagged(place={2: (0.0, 0.0, 0.0), 4: (0.0, 7.0, 0.0)}), JPEG)
    assert lost(tagged(place={1: "N", 2: (0.0, 0.0, 0.0), 3: "E", 4: (0.0, 0.0, 0.0)}), JPEG) == []


def test_a_thumbnail_may_show_what_the_picture_no_longer_does(lost):
    directories = struct.pack(">IHIH", 8, 0, 14, 2) + struct.pack(
        ">HHIIHHII4x", 513, 4, 1, 44, 514, 4, 1, len(JPEG)
    )
    assert lost(with_segment(0xE1, b"Exif\0\0MM\0*" + directories + JPEG), JPEG) == ["a thumbnail"]


def test_a_command_line_is_more_than_the_name_of_a_program(lost):
    assert lost(with_chunks((b"tEXt", b"Software\0draw.py --prompt 'a cat in a hat' --seed 4")), PNG)


def test_a_picture_under_the_transparency_of_a_later_frame(lost):
    first = Image.fromarray(scene()).convert("RGBA")
    hiding = np.dstack([grainy(96, 64), np.full((64, 96), 255, np.uint8)])
    hiding[:, 48:, 3] = 0
    own, other = (
        encode(first, "PNG", save_all=True, append_images=[Image.fromarray(pixels)])
        for pixels in (hiding, hiding * (hiding[..., 3:] > 0))
    )
    assert lost(own, other) == ["a picture under its transparent parts"]


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("PNG", "RGBA", {}),
        ("PNG", "LA", {}),
        ("TIFF", "RGBA", {}),
        ("WEBP", "RGBA", {"lossless": True, "exact": True}),
        ("WEBP", "RGBA", {"exact": True}),
        ("AVIF", "RGBA", {}),
        ("HEIF", "RGBA", {}),
    ],
)
def test_a_picture_under_transparency(lost, kind, mode, options):
    hiding = np.dstack([grainy(96, 64), np.full((64, 96), 255, np.uint8)])
    hiding[:, 48:, 3] = 0
    hiding[20:28, 70:74, :3] = 255
    blank = hiding * (hiding[..., 3:] > 0)
    own, other = (
        encode(Image.fromarray(pixels).convert(mode), kind, **options) for pixels in (hiding, blank)
    )
    assert lost(own, other) == ["a picture under its transparent parts"]
    assert lost(other, own) == []
    assert lost(other, PNG) == ["transparency"]


def test_alpha_of_254_is_opaque_but_may_spell_something(lost):
    content = encode(np.dstack([scene(), 254 + scene()[..., 0] % 2]), "PNG")
    assert (
        lost(JPEG, content)
        == lost(encode(np.dstack([scene(), np.full((64, 96), 254, "u1")]), "PNG"), JPEG)
        == []
    )
    assert lost(content, JPEG) == ["a pattern in its alpha channel"]
    assert decode(content, ALL).alpha is None


def test_the_numbers_of_a_label_map(lost):
    labels = Image.fromarray(scene()).quantize(5)
    assert lost(encode(labels, "PNG"), encode(labels.convert("RGB"), "PNG"))
    assert lost(encode(labels.convert("RGB"), "PNG"), encode(labels, "PNG")) == []


def test_depth_and_gamut(read, lost):
    assert lost(tiff(scene().astype(np.uint16) * 257, metadata=None), PNG) == ["more than 8 bits a sample"]
    p3, adobe = (
        encode(scene(), "JPEG", icc_profile=drawing.rgb_profile(primaries))
        for primaries in (drawing.DISPLAY_P3, drawing.ADOBE_RGB)
    )
    assert lost(p3, JPEG) == lost(p3, adobe) == ["a wider range of colours"]
    assert lost(p3, p3) == lost(JPEG, p3) == []
    assert np.array_equal(decode(p3, ALL, as_stored=True).pixels, decode(JPEG, ALL).pixels)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
def test_an_animation(read, lost, kind):
    first, *rest = (Image.fromarray(np.roll(scene(), 9 * n, axis=1)) for n in range(3))
    once, for_ever = (encode(first, kind, save_all=True, append_images=rest, loop=loop) for loop in (1, 0))
    assert (read(once).frames, read(once).unknowns) == (3, {})
    assert lost(once, for_ever) == ["a number of times to play"]
    assert "further frames or pages" in lost(once, encode(first, kind))


def test_further_pictures_of_a_heif_file_count_and_its_thumbnails_do_not(lost):
    plain, file = encode(grainy(), "HEIF"), io.BytesIO()
    both = pillow_heif.from_pillow(Image.fromarray(grainy()))
    both.add_from_pillow(Image.fromarray(scene()))
    both.save(file, enc_params={"preset": "ultrafast"})
    assert lost(file.getvalue(), plain) == ["a depth map, a gain map or a further picture"]
    assert lost(encode(grainy(), "HEIF", thumbnails=[128]), plain) == []


@pytest.mark.parametrize(("subsampling", "expected"), [(0, [1, 1]), (1, [2, 1]), (2, [2, 2])])
def test_how_a_jpeg_was_coded(read, subsampling, expected):
    content = encode(scene(), "JPEG", quality=70, subsampling=subsampling)
    contents, tables = read(content), Image.open(io.BytesIO(content)).quantization
    assert (contents.steps, contents.chroma_steps) == (list(tables[0]), list(tables[1]))
    assert contents.subsampling == expected


def test_where_a_file_comes_from(read):
    details = {0xA002: 4000, 0xA003: 3000, 0x829D: 2.8, 0x9003: "1970:01:01 00:00:01"}
    contents = read(tagged(first={271: "Acme Corp", 272: "Acme 5"}, details=details))
    expected = {"camera": "Acme 5", "shot_size": [3000, 4000], "exposure": {"FNumber": 2.8}, "taken": 1000}
    assert contents == dataclasses.replace(contents, **expected)

"""The time of capture: from the headers alone, and the same when the file is decoded."""

import io
import random
import struct
import zlib

import imagecodecs
import pytest
from PIL import Image

from bagofcolors.containers.dates import captured_in, read_captured
from bagofcolors.images.decode import decode
from tests.images.drawing import ALL, dng, encode, exif, grainy, png_chunk, scene, tiff

TAKEN, TAKEN_MS = "2020:01:02 03:04:05", 1577934245000
EXIF = exif(1, TAKEN)[6:]
KINDS = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"]


def captured(content):
    found = captured_in(io.BytesIO(content))
    assert decode(content, ALL).captured == found
    return found


def box(kind, content):
    return struct.pack(">I", 8 + len(content)) + kind + content


def xmp(description):
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description {description}</x:xmpmeta>'.encode()


XMP = xmp('exif:DateTimeOriginal="2020-01-02T03:04:05.25+09:00"/>')


def with_png_chunk(kind, content):
    png = encode(scene(), "PNG")
    return png[:-12] + png_chunk(kind, content) + png[-12:]


def jxl(*boxes):
    return bytes(imagecodecs.jpegxl_encode(scene(), usecontainer=True)) + b"".join(boxes)


@pytest.mark.parametrize("kind", KINDS)
def test_exif(kind, tmp_path):
    (tmp_path / "photo").write_bytes(content := encode(scene(), kind, exif=exif(1, TAKEN, "25")))
    assert read_captured(tmp_path / "photo") == captured(content) == TAKEN_MS + 250
    (tmp_path / "photo").write_bytes(encode(scene(), kind))
    assert read_captured(bytes(tmp_path / "photo")) == 0


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "AVIF", "HEIF"])
def test_xmp(kind):
    assert captured(encode(scene(), kind, xmp=XMP)) == TAKEN_MS + 250


def test_xmp_in_other_formats_and_in_memory():
    assert captured(tiff(scene(), extratags=[(700, "B", len(XMP), XMP)])) == TAKEN_MS + 250
    assert captured(with_png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + XMP)) == TAKEN_MS + 250
    assert captured(with_png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(XMP)))
    assert captured(jxl(box(b"xml ", XMP))) == TAKEN_MS + 250
    assert decode(Image.open(io.BytesIO(encode(scene(), "JPEG", xmp=XMP))), ALL).captured == TAKEN_MS + 250


def test_exif_in_rarer_places():
    hexadecimal = f"\nexif\n{len(EXIF)}\n{EXIF.hex()}\n".encode()
    files = [
        with_png_chunk(b"eXIf", EXIF),
        with_png_chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(hexadecimal)),
        jxl(box(b"Exif", bytes(4) + EXIF)),
        jxl(box(b"brob", b"Exif" + imagecodecs.brotli_encode(bytes(4) + EXIF))),
        encode(scene(), "JPEG2000") + box(b"uuid", b"JpgTiffExif->JP2" + EXIF),
        dng((48, 32), size=(96, 64)),
    ]
    assert [captured(content) for content in files] == [TAKEN_MS] * len(files)


def raw_headers():
    """The start of each kind of RAW file that is no plain TIFF."""
    table = struct.pack("<IHHHII", 8, 1, 0x9003, 2, 20, 26) + bytes(4) + TAKEN.encode() + b"\0"
    canon = (
        bytes.fromhex("85c0b687820f11e08111f4ce462b6a48") + box(b"CMT1", b"") + box(b"CMT2", b"II*\0" + table)
    )

    def heap(kind, content):
        return content + struct.pack("<HHIII", 1, kind, len(content), 0, len(content))

    return {
        "CR3": box(b"ftyp", b"crx \0\0\0\1crx isom") + box(b"moov", box(b"uuid", canon)),
        "RAF": b"FUJIFILMCCD-RAW ".ljust(84, b"\0")
        + struct.pack(">I", 88)
        + encode(scene(), "JPEG", exif=exif(1, TAKEN)),
        "ORF": b"IIRO" + table,
        "RW2": b"IIU\0" + table,
        "MRW": b"\0MRM" + struct.pack(">I4sI", 8 + len(EXIF), b"\0TTW", len(EXIF)) + EXIF,
        "CRW": b"II\x1a\0\0\0HEAPCCDR".ljust(26, b"\0")
        + heap(0x300A, heap(0x180E, struct.pack("<III", TAKEN_MS // 1000, 0, 0))),
    }


@pytest.mark.parametrize("kind", raw_headers())
def test_raw(kind):
    assert captured_in(io.BytesIO(raw_headers()[kind])) == TAKEN_MS


@pytest.mark.parametrize(
    ("taken", "fraction", "expected"),
    [
        (TAKEN, None, TAKEN_MS),
        (TAKEN, "007999", TAKEN_MS + 7),
        (TAKEN, "   ", TAKEN_MS),
        ("1969:12:31 23:59:59", None, -1000),
        ("0000:00:00 00:00:00", "5", 0),
        ("    :  :     :  :  ", None, 0),
        ("2019:02:30 10:00:00", None, 0),
        ("2019:02:03 25:00:00", None, 0),
        ("0001:01:01 00:00:00", None, 0),
        ("9999:12:31 23:59:59", None, 0),
    ],
)
def test_odd_times(taken, fraction, expected):
    assert captured(encode(scene(), "JPEG", exif=exif(1, taken, fraction))) == expected


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("><exif:DateTimeOriginal>2020-01-02T03:04Z</exif:DateTimeOriginal>", TAKEN_MS - 5000),
        ("photoshop:DateCreated='2020-01-02'/>", 1577923200000),
        ("photoshop:DateCreated='2020'/>", 0),
        ('xmp:CreateDate="2020-01-02T03:04:05" tiff:Make="Maker"/>', TAKEN_MS),
        ('xmp:CreateDate="2020-01-02T03:04:05" xmp:CreatorTool="An editor"/>', 0),
        ('xmp:ModifyDate="2020-01-02T03:04:05" tiff:Make="Maker"/>', 0),
    ],
)
def test_which_xmp_dates_are_the_cameras(description, expected):
    assert captured(encode(scene(), "JPEG", xmp=xmp(description))) == expected


def test_which_exif_dates_are_the_cameras():
    tags = Image.Exif()
    tags[0x0132] = "2024:01:01 00:00:00"  # of the last edit
    tags[0x8769] = {0x9004: TAKEN}  # of digitising
    assert captured(encode(scene(), "JPEG", exif=tags.tobytes())) == 0
    tags[0x010F] = "Maker"
    assert captured(encode(scene(), "JPEG", exif=tags.tobytes())) == TAKEN_MS
    assert captured(encode(scene(), "JPEG", exif=exif(1, TAKEN), xmp=XMP)) == TAKEN_MS


@pytest.mark.parametrize("kind", KINDS)
def test_the_pixels_are_not_read(kind):
    class Counting(io.BytesIO):
        count = 0

        def read(self, size=-1):
            data = super().read(size)
            self.count += len(data)
            return data

    file = Counting(content := encode(grainy(), kind, quality=95) if kind != "TIFF" else tiff(grainy()))
    assert captured_in(file) == 0 and file.count < 1000 < len(content) / 10


def test_corrupt_headers_raise_nothing():
    seeds = [encode(scene(16, 16), kind, exif=exif(1, TAKEN), xmp=XMP) for kind in KINDS]
    rng, outcomes = random.Random(0), set()
    for seed in [
        *seeds,
        *raw_headers().values(),
        jxl(box(b"brob", b"Exif" + imagecodecs.brotli_encode(EXIF))),
    ]:
        for _ in range(300):
            content = bytearray(seed)
            for _ in range(rng.choice([1, 4, 16])):
                content[rng.randrange(len(seed))] = rng.choice([0, 255, rng.randrange(256)])
            outcomes.add(captured_in(io.BytesIO(content[: rng.choice([ALL, rng.randrange(len(seed))])])))
    assert {0, TAKEN_MS} <= outcomes


def test_what_cannot_be_read(tmp_path):
    for path in (tmp_path, tmp_path / "gone"):
        with pytest.raises(OSError):
            read_captured(path)

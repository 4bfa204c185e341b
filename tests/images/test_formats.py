import subprocess
import sys

import pytest

from bagofcolors.containers.formats import HEAD_BYTES, looks_like_image, named_like_image
from tests.images.drawing import encode, scene


@pytest.mark.parametrize("name", ["a.jpg", "A.JPEG", "b.c.HeIc", "d.NEF", "e.cr3", "f.jxl", "\udcff.png"])
def test_names_of_pictures(name):
    assert named_like_image(name)


@pytest.mark.parametrize("name", ["jpg", "a.jpg.xmp", "a.mov", "a.AAE", "a.pdf", "a.", ""])
def test_names_of_other_files(name):
    assert not named_like_image(name)


@pytest.mark.parametrize(
    "head",
    [
        b"II*\0\x10\0\0\0CR\2\0",
        b"\0\0\0\x18ftypcrx \0\0\0\1crx isom",
        b"FUJIFILMCCD-RAW 0201",
        b"IIRO\x08\0\0\0",
        b"IIU\0\x18\0\0\0",
        b"\0\0\0\x18ftypmif1\0\0\0\0mif1heic",
    ],
)
def test_heads_of_pictures(head):
    assert looks_like_image(head.ljust(HEAD_BYTES, b"\0"))


@pytest.mark.parametrize(
    "head",
    [
        b"",
        b"\0\0\0\x14ftypqt  \0\0\0\0qt  ",
        b"\0\0\0\x20ftypisom\0\0\2\0isomiso2avc1mp41",
        b"\0\0\0\x18ftypmp42\0\0\0\0mp42hvc1\0\0\0\x08heic",
        b"RIFF\0\0\0\0AVI LIST",
        b"<?xpacket begin=",
        b"%PDF-1.7",
        b"%!PS-Adobe-3.0 EPSF-3.0",
        b"PK\3\4",
        b"BMW service history, 2019 to 2024",
        b"P1 is the most urgent",
    ],
)
def test_heads_of_other_files(head):
    assert not looks_like_image(head)


def modules_after(code):
    script = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_recognising_files_imports_nothing_heavy():
    assert not modules_after("import bagofcolors.containers.formats") & {"PIL", "numpy"}


def test_common_formats_import_no_rare_decoder(tmp_path):
    code = "from bagofcolors.images.decode import decode"
    for kind in ("JPEG", "PNG"):
        (tmp_path / kind).write_bytes(encode(scene(), kind))
        code += f"; decode({str(tmp_path / kind)!r}, 100)"
    rare = {"cv2", "pillow_heif", "rawpy", "imagecodecs", "PIL.ImageCms", "PIL.TiffImagePlugin"}
    assert not modules_after(code) & rare

"""Only a corrupt file is called damaged, and a failure that may pass says so."""

import errno
import io
import os
import signal
import struct
import subprocess
import sys

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from bagofcolors.core.errors import ImageError
from bagofcolors.images import decode as decoding
from bagofcolors.images import frame
from bagofcolors.images.decode import decode
from bagofcolors.images.failures import TransientImageError, decoder_versions
from bagofcolors.images.readers import plain
from tests.images.drawing import ALL, encode, grainy, scene, tiff

CAPPED = """
import resource, sys
from bagofcolors.core.errors import ImageError
from bagofcolors.images.decode import decode

decode(sys.argv[1], 100)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 16 * 2**20, resource.RLIM_INFINITY))
try:
    decode(sys.argv[2], 100)
except ImageError as error:
    print(type(error).__name__, error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
@pytest.mark.parametrize(
    ("kind", "options"),
    [("JPEG", {"progressive": True}), ("WEBP", {"method": 0}), ("PNG", {"compress_level": 1})],
)
def test_lack_of_memory_however_the_decoder_reports_it(tmp_path, kind, options):
    (tmp_path / "small").write_bytes(encode(scene(), kind, **options))
    (tmp_path / "large").write_bytes(encode(Image.new("RGB", (4000, 3000), "teal"), kind, **options))
    said = subprocess.check_output([sys.executable, "-c", CAPPED, tmp_path / "small", tmp_path / "large"])
    assert said.startswith(b"TransientImageError There is not enough memory")


def test_a_decoder_that_failed_beside_other_threads_tries_again_alone(monkeypatch):
    free, render = [], decoding.render

    def crowded(*arguments):
        free.append(frame._BUDGET._free)
        if free[-1]:
            raise OSError("broken data stream when reading image file")
        return render(*arguments)

    monkeypatch.setattr(decoding, "render", crowded)
    assert np.array_equal(decode(encode(scene(), "PNG"), ALL).pixels, scene()) and len(free) == 2


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
def test_a_drive_that_fails_in_the_middle_of_a_file(monkeypatch, kind):
    class Failing(io.BytesIO):
        def read(self, size=-1):
            data = super().read(size)
            if self.tell() > 2000:
                raise OSError(errno.EIO, "Input/output error")
            return data

    monkeypatch.setattr(decoding, "_open", Failing)
    with pytest.raises(TransientImageError, match=r"cannot be read \(Input/output error\)"):
        decode(encode(grainy(), kind, **({} if kind == "TIFF" else {"quality": 90})), ALL)


def test_a_decoder_that_is_missing(monkeypatch):
    content = encode(scene(), "HEIF")
    monkeypatch.setitem(sys.modules, "pillow_heif.as_plugin", None)
    with pytest.raises(TransientImageError, match="decoder for the HEIF file cannot be loaded"):
        decode(content, ALL)


def sound_but_unsupported():
    deep, bmp = scene().astype(np.uint16) * 16, encode(scene(), "BMP")
    return {
        "12-bit JPEG": imagecodecs.jpeg8_encode(deep, bitspersample=12),
        "JPEG-LS": imagecodecs.jpegls_encode(scene()),
        "16-bit Lab TIFF": tiff(deep, photometric="cielab"),
        "big-endian BigTIFF": tiff(scene(), bigtiff=True, byteorder=">"),
        "JPEG 2000 in TIFF": tiff(scene(), compression="jpeg2000"),
        "JPEG in BMP": bmp[:30] + struct.pack("<I", 4) + bmp[34:54] + encode(scene(), "JPEG"),
    }


@pytest.mark.parametrize("kind", sound_but_unsupported())
def test_an_unsupported_kind_is_not_damaged(kind):
    with pytest.raises(ImageError, match="not supported") as caught:
        decode(bytes(sound_but_unsupported()[kind]), ALL)
    assert "damaged" not in str(caught.value) and not isinstance(caught.value, TransientImageError)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF"])
def test_real_damage_is_lasting(kind):
    with pytest.raises(ImageError, match="damaged") as caught:
        decode(encode(grainy(), kind)[:1000], ALL)
    assert not isinstance(caught.value, TransientImageError)


def test_decoder_versions_follow_installs_and_upgrades(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    seen = [decoder_versions()]
    (tmp_path / "rawpy").mkdir()
    (tmp_path / "rawpy" / "__init__.py").write_text("raise SystemExit")
    (tmp_path / "rawpy-0.24.0.dist-info").mkdir()
    sys.path_importer_cache.pop(str(tmp_path))
    seen.append(decoder_versions())
    (tmp_path / "rawpy-0.24.0.dist-info").rename(tmp_path / "rawpy-0.25.0.dist-info")
    assert [*seen, decoder_versions()] == ["", "rawpy-0.24.0", "rawpy-0.25.0"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_child_of_a_fork_does_not_wait_for_its_parents_threads():
    share = frame._BUDGET.take(1 << 40)
    try:
        with plain._loading, frame._BUDGET._next_in_line:
            if (child := os.fork()) == 0:
                try:
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    signal.alarm(20)
                    os._exit(decode(Image.new("RGB", (7, 7)), ALL).width)
                finally:
                    os._exit(1)
    finally:
        frame._BUDGET.give_back(share)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7

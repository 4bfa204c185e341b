"""Pictures and files that the decoder's tests make for themselves."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
from PIL import Image, ImageCms

ALL = 10**9  # an area that shrinks nothing


def scene(width=96, height=64):
    """Smooth colours that span the whole range and look different in each of the eight orientations."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    return (np.dstack([x, y, 0.5 + 0.5 * np.sin(7 * x + 3 * y)]) * 255).round().astype(np.uint8)


def grainy(width=320, height=240):
    """Like a photo, it has detail that takes up bytes all through the file."""
    noise = np.random.default_rng(0).normal(0, 8, (height, width, 1))
    return (scene(width, height) + noise).clip(0, 255).astype(np.uint8)


def encode(image, kind, **options):
    if isinstance(image, np.ndarray):
        image = Image.fromarray(image)
    file = io.BytesIO()
    if kind == "HEIF":
        pillow_heif.from_pillow(image).save(file, enc_params={"preset": "ultrafast"}, **options)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


def tiff(samples, **options):
    import tifffile

    file = io.BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()


def difference(a, b):
    """The mean difference of two arrays of the same shape, in levels of 255."""
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).mean()


def exif(orientation=1, taken=None, fraction=None):
    tags = Image.Exif()
    tags[0x0112] = orientation
    details = {0x9003: taken, 0x9291: fraction}
    tags[0x8769] = {tag: value for tag, value in details.items() if value is not None} or {0x9000: b"0232"}
    return tags.tobytes()


def camera_exif(colour_space, rules):
    tags = Image.Exif()
    tags[0x8769] = {0xA001: colour_space, 0xA005: {1: rules}}
    return tags.tobytes()


def as_stored(upright, orientation):
    """What a camera writes along with this orientation tag, straight from the EXIF definition."""
    turned = upright.swapaxes(0, 1)
    views = [upright, upright[:, ::-1], upright[::-1, ::-1], upright[::-1]]
    views += [turned, turned[::-1], turned[::-1, ::-1], turned[:, ::-1]]
    return np.ascontiguousarray(views[orientation - 1])


def png_chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def jpeg_claiming(width, height):
    data = bytearray(encode(scene(), "JPEG"))
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, height, width)
    return bytes(data)


# Linear RGB to XYZ (D50), one column for each primary.
SRGB = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])
DISPLAY_P3 = np.array([[0.5151, 0.2920, 0.1571], [0.2412, 0.6922, 0.0666], [-0.0011, 0.0419, 0.7841]])
ADOBE_RGB = np.array([[0.6097, 0.2053, 0.1492], [0.3111, 0.6257, 0.0632], [0.0195, 0.0609, 0.7446]])
SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def linear(pixels):
    values = pixels / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def in_gamut(pixels, primaries, gamma=None):
    """The same colours in another RGB space, with a plain gamma or else sRGB's curve."""
    light = (linear(pixels) @ (np.linalg.inv(primaries) @ SRGB).T).clip(0, 1)
    curved = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return (255 * (light ** (1 / gamma) if gamma else curved)).round().astype(np.uint8)


def _fixed(values):
    return b"".join(struct.pack(">i", round(value * 65536)) for value in values)


def _profile(space, connection, tags, kind=b"mntr"):
    tags = {b"wtpt": b"XYZ \0\0\0\0" + _fixed((0.9642, 1, 0.8249)), **tags}
    table, body = struct.pack(">I", len(tags)), b""
    for name, content in tags.items():
        table += name + struct.pack(">II", 132 + 12 * len(tags) + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    size = struct.pack(">I", 128 + len(table) + len(body))
    return size + b"\0\0\0\0\2\x10\0\0" + kind + space + connection + SRGB_PROFILE[24:128] + table + body


def _curve(gamma):
    if gamma:
        return b"curv\0\0\0\0" + struct.pack(">IH", 1, round(gamma * 256))
    table = (linear(np.arange(256)) * 65535).round().astype(">u2")
    return b"curv\0\0\0\0" + struct.pack(">I", 256) + table.tobytes()


def rgb_profile(primaries, gamma=None):
    tags = {}
    for name, xyz in zip((b"r", b"g", b"b"), primaries.T, strict=True):
        tags[name + b"XYZ"] = b"XYZ \0\0\0\0" + _fixed(xyz)
        tags[name + b"TRC"] = _curve(gamma)
    return _profile(b"RGB ", b"XYZ ", tags)


def grey_profile(gamma):
    return _profile(b"GRAY", b"XYZ ", {b"kTRC": _curve(gamma)})


def grey_ink_profile():
    """A CMYK press on which cyan prints mid-grey, and the other inks black."""
    lightness = [255 if inks == 0 else 128 if inks == 8 else 0 for inks in range(16)]
    grid = b"".join(bytes([value, 128, 128]) for value in lightness)
    ramp = bytes(range(256))
    table = b"mft1\0\0\0\0\4\3\2\0" + _fixed(np.eye(3).ravel()) + ramp * 4 + grid + ramp * 3
    return _profile(b"CMYK", b"Lab ", {b"A2B0": table, b"A2B1": table}, b"prtr")


def dng(preview_size, orientation=1, size=(1200, 800)):
    """A RAW file whose sensor saw green but whose preview shows `scene`, to tell which was read."""
    import tifffile

    file = io.BytesIO()
    identity = [number for value in np.eye(3, dtype=int).ravel().tolist() for number in (value, 1)]
    camera = [
        (271, "s", 0, "Maker"),
        (272, "s", 0, "Model"),
        (274, "H", 1, orientation),
        (36867, "s", 0, "2020:01:02 03:04:05"),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50721, "2i", 9, identity),
        (50728, "2I", 3, (1, 1) * 3),
    ]
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 4095)]
    mosaic = np.tile(np.array([[200, 3000], [3000, 200]], np.uint16), (size[1] // 2, size[0] // 2))
    with tifffile.TiffWriter(file) as writer:
        writer.write(
            scene(*preview_size),
            subfiletype=1,
            subifds=1,
            compression="jpeg",
            rowsperstrip=preview_size[1],
            extratags=camera,
            metadata=None,
        )
        writer.write(mosaic, photometric="cfa", extratags=sensor, metadata=None)
    return file.getvalue()

"""A family's archive as it grows over the years: a camera roll, its backups, chats and a Takeout."""

import json
import shutil

from tests.cleaning.album import write
from tests.drawn import scene
from tests.images.drawing import encode
from tests.indexing.helpers import picture


def video(seed, size=20_000):
    return b"\0\0\0\x14ftypqt  \0\0\0\0qt  " + bytes([seed]) * size


def fill(folder, files):
    """A number stands for that picture."""
    for name, content in files.items():
        write(folder / name, picture(content) if isinstance(content, int) else content)
    return folder


def original(seed):
    return encode(scene(seed, (640, 480)), "JPEG", quality=95)


def chat_copy(seed):
    return encode(scene(seed, (640, 480)).resize((400, 300)), "JPEG", quality=70)


def build(root):
    roll = {
        "2019/IMG_0001.png": 1,
        "2019/IMG_0001.MOV": video(1),
        "2019/IMG_0002.png": 2,
        "2019/IMG_0002.xmp": b"<rating>5</rating>",
        "2019/IMG_0003.MOV": video(3),
        "2019/.picasa.ini": b"[IMG_0002.png]\nstar=yes",
        "2020/IMG_0004.png": 4,
        "2020/Tickets.pdf": b"%PDF-1.4\0 tickets",
        "2021/IMG_0005.png": 5,
        "2022/IMG_0006.png": 6,
    }
    fill(root / "Pictures", roll)
    for backup, years in (("Backup 2020", ("2019", "2020")), ("Old laptop", ("2020", "2021"))):
        for year in years:
            shutil.copytree(root / "Pictures" / year, root / backup / year)
    fill(root, {"Backup 2020/.DS_Store": b"\0", "Old laptop/2021/letter.txt": b"Dear Rose"})
    (root / "Backup 2020/2019/New folder").mkdir()
    for folder in ("Photos from 2021", "Summer trip"):
        sidecar = json.dumps({"title": "IMG_7.png"}).encode()
        fill(root / "Takeout" / folder, {"IMG_7.png": 7, "IMG_7.png.supplemental-metadata.json": sidecar})
    fill(root, {"Takeout/Photos from 2021/IMG_8.png": 8, "Takeout/Photos from 2021/IMG_9.png": 9})
    return root

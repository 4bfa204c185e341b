"""Copies with several edits at once, beside PDQ: python -m benchmarks.reposts [--count 300] [--seed 1]

The edits are AugLy's, the library behind the DISC21 set. `pip install --no-deps augly iopath portalocker
python-magic regex tqdm` gives it without its pin of an old Pillow.
"""

import argparse
import io
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bagofcolors import Index
from bagofcolors.core.threads import in_order
from benchmarks.edits import jpeg
from benchmarks.timing import DATA

INDEXED = 2500


class Repost(NamedTuple):
    source: Path
    edits: list[str]
    data: bytes


def rgb(source: Path | bytes) -> Image.Image:
    return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source).convert("RGB")


def collection() -> tuple[list[Path], list[Path]]:
    """The photos to index, and others to set into them and to blend with them."""
    photos = [
        p for name in ("holidays", "ukb", "train") for p in sorted((DATA / name).resolve().glob("*.jpg"))
    ]
    return photos[:INDEXED], photos[INDEXED:]


def known_edits(random: np.random.Generator, other: Image.Image) -> dict:
    import augly.image as augly
    from augly.utils import EMOJI_DIR, SCREENSHOT_TEMPLATES_DIR

    # AugLy uses two names that NumPy and Pillow have dropped.
    np.float = float
    ruler = ImageDraw.Draw(Image.new("L", (1, 1)))
    ImageFont.FreeTypeFont.getsize_multiline = lambda font, text: ruler.textbbox((0, 0), text, font)[2:]
    between, whole = random.uniform, lambda low, high: int(random.integers(low, high))

    def placed(size: float) -> dict:
        return {"x_pos": between(0, 1 - size), "y_pos": between(0, 1 - size)}

    def any_of(folder: str, pattern: str) -> str:
        return str(random.choice(sorted(Path(folder).glob(pattern))))

    size = between(0.25, 0.45)
    return {
        "aspect ratio": lambda i: augly.change_aspect_ratio(
            i, ratio=i.width / i.height * 2 ** (between(0.3, 1) * random.choice([-1, 1]))
        ),
        "blend": lambda i: Image.blend(i, other.resize(i.size), between(0.2, 0.45)),
        "blur": lambda i: augly.blur(i, radius=between(1, 4)),
        "noise": lambda i: augly.random_noise(i, var=between(0.005, 0.04), seed=whole(0, 9999)),
        "meme": lambda i: augly.meme_format(
            i, text="WHEN YOU SEE IT", caption_height=i.height // whole(3, 6)
        ),
        "screenshot": lambda i: augly.overlay_onto_screenshot(
            i, template_filepath=any_of(SCREENSHOT_TEMPLATES_DIR, "*.png"), max_image_size_pixels=1_500_000
        ),
        "emoji": lambda i: augly.overlay_emoji(
            i, emoji_path=any_of(EMOJI_DIR, "smileys/*.png"), emoji_size=size, **placed(size)
        ),
        "inset": lambda i: augly.overlay_image(i, other, overlay_size=size, **placed(size)),
        "text": lambda i: augly.overlay_text(
            i,
            text=random.integers(0, 1000, 8).tolist(),
            font_size=between(0.1, 0.2),
            x_pos=between(0, 0.3),
            y_pos=between(0, 0.8),
        ),
        "stripes": lambda i: augly.overlay_stripes(
            i,
            line_width=between(0.05, 0.2),
            line_angle=between(-90, 90),
            line_density=between(0.2, 0.6),
            line_opacity=between(0.4, 1),
        ),
        "crop": lambda i: augly.crop(i, None, *between(0, 0.25, 2), *between(0.75, 1, 2)),
        "turn": lambda i: augly.rotate(i, degrees=between(-30, 30)),
        "mirror": augly.hflip,
        "perspective": lambda i: augly.perspective_transform(
            i, sigma=between(0.02, 0.07) * min(i.size), seed=whole(0, 9999)
        ),
        "pad": lambda i: augly.pad(
            i, None, *between(0.05, 0.3, 2), color=tuple(random.integers(0, 256, 3).tolist())
        ),
        "colours": lambda i: augly.color_jitter(i, None, *between(0.6, 1.5, 3)),
        "grey": augly.grayscale,
        "pixelation": lambda i: augly.pixelization(i, ratio=between(0.25, 0.6)),
        "shrinking": lambda i: augly.scale(i, factor=between(0.4, 0.8)),
        "compression": lambda i: augly.encoding_quality(i, quality=whole(10, 40)),
    }


def repost(source: Path, others: list[Path], random: np.random.Generator) -> Repost:
    image, known = rgb(source), known_edits(random, rgb(others[random.integers(len(others))]))
    names = random.choice(list(known), random.integers(2, 5), replace=False).tolist()
    for name in names:
        image = known[name](image).convert("RGB")
    return Repost(source, names, jpeg(image, 85))


def reposts(count: int, seed: int) -> list[Repost]:
    photos, others = collection()
    chosen = np.random.default_rng(seed).permutation(len(photos))[:count]
    return [repost(photos[n], others, np.random.default_rng([seed, n])) for n in chosen]


def scene_of(path: Path) -> object:
    """Other shots of the source's own scene are rightly verified, as views."""
    if path.parent.name in ("ukb", "covers"):
        return int(path.stem[-5:]) // 4
    return path.stem[:4].replace("1039", "1031") if path.parent.name == "holidays" else path


def outcome(index: Index, query: Repost) -> list[bool]:
    hits, content = index.search(query.data), query.source.read_bytes()
    own = [hit for hit in hits if hit.bytes == len(content) and Path(hit.path).read_bytes() == content]
    others = [hit for hit in hits if hit not in own and hit.verified]
    return [
        hits[0] in own,
        any(hit.verified for hit in own),
        any(getattr(hit, "match", None) == "copy" for hit in own),
        any(scene_of(Path(hit.path)) != scene_of(query.source) for hit in others),
        any(getattr(hit, "match", None) == "copy" for hit in others),
    ]


def first_by_pdq(photos: list[Path], queries: list[Repost]) -> list[bool]:
    """With the query in all eight orientations."""
    import pdqhash

    hashes = np.array([pdqhash.compute(np.asarray(rgb(path)))[0] for path in photos], bool)
    turned = (np.array(pdqhash.compute_dihedral(np.asarray(rgb(one.data)))[0], bool) for one in queries)
    nearest = ((hashes ^ own[:, None]).sum(axis=2).min(axis=0).argmin() for own in turned)
    return [
        photos[n].read_bytes() == one.source.read_bytes() for n, one in zip(nearest, queries, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the index between runs")
    arguments = parser.parse_args()
    photos, queries = collection()[0], reposts(arguments.count, arguments.seed)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Index.open(arguments.keep or scratch, create=True) as index,
    ):
        index.add(photos)
        outcomes = list(in_order(lambda query: outcome(index, query), queries))
    rows = defaultdict(list)
    for query, ours, theirs in zip(queries, outcomes, first_by_pdq(photos, queries), strict=True):
        for name in ("All", *query.edits):
            rows[name].append([theirs, *ours])
    print(
        "| Edits include | Queries | PDQ first | First | Verified | As a copy | "
        "Another picture verified | Another shot called a copy |"
    )
    print("|---" * 8 + "|")
    for name, own in sorted(rows.items()):
        print(f"| {name} | {len(own)} | {' | '.join(f'{share:.1%}' for share in np.mean(own, axis=0))} |")


if __name__ == "__main__":
    main()

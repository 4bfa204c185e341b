"""The semantic channel's accuracy and speed: python -m benchmarks.semantic [PART...]

`agreement` and `embedding` need torch and transformers, and `scan` needs faiss.
The weights of fusion were chosen on the even groups of Holidays and UKB, and on the pairs of a kind and a
colour that garment_colors.csv marks "tuning". The bound of "nothing fits" was chosen on the things that
sought_things.csv marks so. Both files are model-labelled.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image, ImageOps

from bagofcolors import Index
from bagofcolors.channels.semantic import CosineProbe
from bagofcolors.core.options import Settings
from bagofcolors.core.threads import cores, in_order
from bagofcolors.evaluation.protocols import read_photo_set
from bagofcolors.evaluation.run import score_queries
from bagofcolors.images.decode import decode
from bagofcolors.scoring.probe import Table
from bagofcolors.semantic.cache import choose
from bagofcolors.semantic.codes import encode, rotated
from bagofcolors.semantic.encoder import picture_tower, text_tower
from bagofcolors.semantic.source import DEFAULT
from bagofcolors.store.layer import Layer, Packed
from benchmarks import edits
from benchmarks.timing import DATA, medians

SEED = 2023
LAYER_ROWS = 50_000
TEXTS = (
    "a dog on a beach|birthday cake with 5 candles|SNOW|Grandma's garden, in spring|a receipt|red sports car|"
    "two people shaking hands|an X-ray of a hand|city skyline at night|a map of Europe|bird|a blurry photo|"
    "crème brûlée|ein Hund im Schnee|handwritten notes on squared paper|a black-and-white portrait|fish|"
    "a child in a yellow raincoat jumping into a puddle while her parents watch from under an umbrella|"
    "mountains reflected in a lake|screenshot of a chat"
)


def photos(*folders: str) -> list[Path]:
    return [path for folder in folders for path in sorted((DATA / folder).resolve().rglob("*.jpg"))]


def sample(paths: list[Path], count: int) -> list[Path]:
    return [paths[n] for n in np.random.default_rng(SEED).permutation(len(paths))[:count]]


def indexed(scratch: Path, *folders: str, semantic: bool = True) -> Index:
    """The index with the channel is made from the one without, as a user would add it."""
    plain = scratch / "+".join(folders)
    with Index.open(plain, create=True) as index:
        index.add(*(DATA / folder for folder in folders))
    if not semantic:
        return Index.open(plain)
    if not (path := plain.with_suffix(".semantic")).exists():
        shutil.copytree(plain, path)
    index = Index.open(path)
    index.add_channel("semantic")
    index.add()
    return index


def embed(paths: list[Path]) -> np.ndarray:
    tower = picture_tower(choose(None))
    return np.array(list(in_order(lambda path: tower.embed(decode(path, Settings().area).pixels), paths)))


class Transformers:
    """The published model, as its own library runs it."""

    def __init__(self) -> None:
        import torch
        import transformers

        torch.set_num_threads(cores())
        torch.set_grad_enabled(False)
        pinned = {"revision": DEFAULT.revision}
        self.model = transformers.AutoModel.from_pretrained(DEFAULT.name, **pinned).eval()
        self.processor = transformers.AutoProcessor.from_pretrained(DEFAULT.name, **pinned)

    def pictures(self, paths: list[Path]) -> np.ndarray:
        vectors = []
        for start in range(0, len(paths), 8):
            images = [ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in paths[start:][:8]]
            vectors.append(self.model.vision_model(**self.processor(images=images, return_tensors="pt"))[1])
        return unit(np.concatenate(vectors))

    def texts(self, texts: list[str]) -> np.ndarray:
        ids = self.processor(text=texts, padding="max_length", return_tensors="pt").input_ids
        return unit(self.model.text_model(input_ids=ids)[1].numpy())


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def agreement(_scratch: Path, _count: int) -> None:
    peer, texts = Transformers(), TEXTS.split("|")
    paths = [path for folder in ("holidays", "ukb", "garments") for path in sample(photos(folder), 16)]
    words = np.array([text_tower(choose(None)).embed(text) for text in texts])
    print("| Cosine to transformers | Mean | Least |\n|---|---|---|")
    for name, products in (
        ("pictures", embed(paths) * peer.pictures(paths)),
        ("texts", words * peer.texts(texts)),
    ):
        cosines = products.sum(axis=1)
        print(f"| {len(cosines)} {name} | {cosines.mean():.4f} | {cosines.min():.4f} |")


def embedding(_scratch: Path, _count: int) -> None:
    peer, paths, tower = Transformers(), sample(photos("ukb"), 24), picture_tower(choose(None))

    def ours() -> None:
        list(in_order(lambda path: tower.embed(decode(path, Settings().area).pixels), paths))

    rates = {
        name: len(paths) / time
        for name, time in medians(3, ours=ours, peer=lambda: peer.pictures(paths)).items()
    }
    print(
        f"Files embedded a second on {cores()} cores: {rates['ours']:.1f}, and by transformers "
        f"{rates['peer']:.1f}; {rates['ours'] / rates['peer']:.2f} times as fast"
    )


def footprint(scratch: Path, count: int) -> None:
    """A first `boc index --semantic`, which also prepares the model. It needs Linux."""
    from huggingface_hub.constants import HF_HUB_CACHE

    with tempfile.TemporaryDirectory(dir=scratch) as home:
        paths, database = sample(photos("ukb"), count), Path(home, "db")
        command = [sys.executable, "-m", "bagofcolors", "index", "--semantic", "--db", database, *paths]
        environment = os.environ | {"XDG_CACHE_HOME": home, "HF_HUB_CACHE": HF_HUB_CACHE}
        with subprocess.Popen(command, env=environment) as process:
            peak = os.wait4(process.pid, 0)[2].ru_maxrss * 1024
        stored = sum(path.stat().st_size for path in database.rglob("*.semantic.layer"))
    print(f"Peak memory: {peak / 1e6:,.0f} MB. The channel's bytes an image: {stored / len(paths):,.0f}")


def scenes(scratch: Path, _count: int) -> None:
    print("| Set | Method | All | Even groups | Odd groups |\n|---|---|---|---|---|")
    for name in ("holidays", "ukb"):
        photo_set = read_photo_set(DATA / name, name)
        odd = np.array([int(photo_set.groups[query]) % 2 for query in photo_set.queries], bool)
        with indexed(scratch, name) as index:
            for method in ("similar", "auto"):
                scores = np.array(score_queries(index, photo_set, method=method))
                means = (f"{some.mean():.3f}" for some in (scores, scores[~odd], scores[odd]))
                print(f"| {name} | {method} | {' | '.join(means)} |", flush=True)


def garments(scratch: Path, _count: int) -> None:
    def kind(item) -> str:
        return Path(item.path).parent.name

    with indexed(scratch, "garments") as index, Path(__file__).with_name("garment_colors.csv").open() as file:
        items, pairs = list(index.items()), list(csv.DictReader(file))
        right = [kind(hit) == name for name in set(map(kind, items)) for hit in index.search(text=name, k=10)]
        print(f"Of the top 10 for a kind's name, of that kind: {fmean(right):.1%}")
        right = [
            kind(hit) == kind(one) for one in items for hit in index.search(one, 6, method="similar")[1:]
        ]
        print(f"Of five neighbours, of the query's kind: {fmean(right):.1%}")
        for use in ("held out", "tuning"):
            shares = {
                f"{pair['color']} {pair['kind']}": fmean(
                    kind(hit) == pair["kind"] and Path(hit.path).stem in pair["files"].split()
                    for hit in index.search(text=pair["kind"], colors=pair["color"], k=5)
                )
                for pair in pairs
                if pair["use"] == use
            }
            print(
                f"Of the top 5 for a kind and a colour, right in both ({use}): {fmean(shares.values()):.1%}"
            )
            print("  " + ", ".join(f"{name} {share:.0%}" for name, share in shares.items()))


def notice(scratch: Path, _count: int) -> None:
    """Of the large sets, only the pictures that were looked at to say what is in them."""
    looked_at = {
        "garments": photos("garments"),
        "holidays": [path for path in photos("holidays") if path.stem.endswith("00")][:125],
        "ukb": photos("ukb")[::4][:125],
        "train": photos("train")[::6][:125],
    }
    print("| Use | Photos | Present | Told rightly | The others |\n|---|---|---|---|---|")
    with Path(__file__).with_name("sought_things.csv").open() as file:
        for row in csv.DictReader(file):
            with Index.open(scratch / f"{row['photos']}.words", create=True, features="color") as index:
                index.add_channel("semantic")
                index.add(*looked_at[row["photos"]])
                things, present = row["things"].split("|"), row["present"] == "yes"
                wrong = [one for one in things if bool(index.caveats(one, index.search(text=one))) == present]
            right = f"{len(things) - len(wrong)} of {len(things)}"
            print(f"| {row['use']} | {row['photos']} | {row['present']} | {right} | {', '.join(wrong)} |")


def edited(scratch: Path, count: int) -> None:
    """The same queries among Holidays' photos, with and without the channel."""
    sources, others = sample(photos("holidays"), count), sample(photos("train"), count)
    with (
        indexed(scratch, "holidays", semantic=False) as plain,
        indexed(scratch, "holidays") as full,
    ):
        keys = {Path(item.path): item.key for item in plain.items()}

        def attempt(number: int) -> dict:
            random, source, outcomes = np.random.default_rng([SEED, number]), sources[number], {}
            image, other = (Image.open(path).convert("RGB") for path in (source, others[number]))
            for name, edit in edits.search_edits(other).items():
                data = edit(image, random).data
                hits = [index.search(data, 1)[0] for index in (plain, full)]
                first = [hit.key == keys[source] for hit in hits]
                outcomes[name] = first + [
                    right and hit.verified for right, hit in zip(first, hits, strict=True)
                ]
            confirmed = [any(hit.verified for hit in index.search(others[number])) for index in (plain, full)]
            return outcomes | {"absent": [0, 0, *confirmed]}

        results = list(in_order(attempt, range(count)))
    print(f"| Of {count} | First, without | With | Verified, without | With |\n|---|---|---|---|---|")
    for name in results[0]:
        print(f"| {name} | {' | '.join(map(str, np.sum([each[name] for each in results], axis=0)))} |")


def scan(_scratch: Path, _count: int, rows: int = 1_000_000, wanted: int = 100) -> None:
    """Each vector is a mix of two real ones, with noise of about half its length."""
    import faiss

    real, random = embed(sample(photos("holidays", "ukb", "garments"), 300)), np.random.default_rng(SEED)
    flat, tables = faiss.IndexFlatIP(real.shape[1]), []
    for start in range(0, rows, LAYER_ROWS):
        first, second = real[random.integers(len(real), size=(2, LAYER_ROWS))]
        noise = (random.random(first.shape, np.float32) - 0.5) * (3 / real.shape[1]) ** 0.5
        vectors = unit(first + random.random((LAYER_ROWS, 1), np.float32) * (second - first) + noise)
        flat.add(vectors)
        numbers = np.arange(start, start + LAYER_ROWS)
        layer = Layer(Packed(encode(vectors)._asdict(), {}), numbers)
        tables.append(Table(layer, np.ones(LAYER_ROWS, bool), numbers))
    queries = [text_tower(choose(None)).embed(text) for text in TEXTS.split("|")]

    def ours(query: np.ndarray, threads: int = 1) -> np.ndarray:
        def share(own: list[Table]) -> tuple[np.ndarray, np.ndarray]:
            ((best, rescore),) = CosineProbe.score([CosineProbe(rotated(query), 1)], own, wanted, -np.inf)
            return np.concatenate([t.keys[rows] for t, rows in zip(own, best, strict=True)]), rescore(best)

        found = in_order(share, [tables[n::threads] for n in range(threads)])
        keys, scores = map(np.concatenate, zip(*found, strict=True))
        return keys[np.argsort(-scores)[:wanted]]

    truth = flat.search(np.array(queries), wanted)[1]
    recall = fmean(np.isin(ours(query), true).mean() for query, true in zip(queries, truth, strict=True))
    print(f"Recall@{wanted} among {rows:,}: {recall:.4f}")
    for threads in sorted({1, cores()}):
        faiss.omp_set_num_threads(threads)
        times = medians(
            9, ours=lambda n=threads: ours(queries[0], n), peer=lambda: flat.search(queries[0][None], wanted)
        )
        print(
            f"Threads: {threads}. Scan: {1000 * times['ours']:.0f} ms, and faiss's IndexFlatIP "
            f"{1000 * times['peer']:.0f} ms; {times['peer'] / times['ours']:.2f} times as fast"
        )


PARTS = {
    part.__name__: part for part in (agreement, embedding, footprint, scenes, garments, notice, edited, scan)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--count", type=int, default=100, help="photos, for `edited` and `footprint`")
    parser.add_argument("--keep", type=Path, help="a folder in which the indexes stay for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = arguments.keep or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        for name in arguments.parts or PARTS:
            PARTS[name](scratch, arguments.count)
            print(flush=True)


if __name__ == "__main__":
    main()

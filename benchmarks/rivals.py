"""Other engines on Holidays and UKB, for accuracy and time: python -m benchmarks.rivals RIVAL...

COLMAP must be on the PATH; DINOv2 and SigLIP need torch and transformers, and download their weights.
Each time covers indexing a set and answering its queries, and ours is taken in the same run.
"""

import argparse
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

from bagofcolors import evaluate
from bagofcolors.evaluation.protocols import PhotoSet, read_photo_set
from benchmarks.timing import DATA

WORDS = 16384  # as many as ours
Rankings = dict[str, list[str]]


def run_colmap(command: str, **options) -> str:
    flags = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    done = subprocess.run(["colmap", command, *flags], check=True, capture_output=True, text=True)
    return done.stdout + done.stderr


def colmap_features(scratch: Path, folder: Path, step: int = 1) -> Path:
    database, listed = scratch / f"{folder.name}.db", scratch / "images.txt"
    database.unlink(missing_ok=True)
    listed.write_text("\n".join(path.name for path in sorted(folder.glob("*.jpg"))[::step]))
    on_cpu = {"SiftExtraction.use_gpu": 0}
    run_colmap(
        "feature_extractor", database_path=database, image_path=folder, image_list_path=listed, **on_cpu
    )
    return database


def colmap(scratch: Path):
    """Its defaults, with a vocabulary tree learned from a third of our training photos."""
    tree = scratch / "tree.bin"
    if not tree.exists():
        database = colmap_features(scratch, DATA / "train", step=3)
        run_colmap(
            "vocab_tree_builder",
            database_path=database,
            vocab_tree_path=tree,
            num_visual_words=WORDS,
            branching=128,
            num_iterations=5,
        )

    def rank(folder: Path, photos: PhotoSet) -> Rankings:
        queries = scratch / "queries.txt"
        queries.write_text("\n".join(Path(path).name for path in photos.queries))
        database = colmap_features(scratch, folder)
        everything = scratch / "images.txt"
        report = run_colmap(
            "vocab_tree_retriever",
            database_path=database,
            vocab_tree_path=tree,
            database_image_list_path=everything,
            query_image_list_path=queries,
            num_images=photos.depth,
        )
        answers = (re.findall(r"[\w-]+\.jpg", answer) for answer in report.split("Querying for image")[1:])
        return {str(folder / query): [str(folder / name) for name in hits] for query, *hits in answers}

    return rank


def dinov2(_scratch: Path):
    """The class token of a 224-pixel centre crop, by cosine, with no re-ranking."""
    import torch
    import transformers

    network = transformers.AutoModel.from_pretrained("facebook/dinov2-small").eval()

    def prepare(path: str) -> np.ndarray:
        image = Image.open(path).convert("RGB")
        half = min(image.size) * 224 / 256 / 2
        box = image.width / 2 - half, image.height / 2 - half, image.width / 2 + half, image.height / 2 + half
        pixels = np.asarray(image.resize((224, 224), Image.Resampling.BICUBIC, box)) / 255
        return (
            ((pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).transpose(2, 0, 1).astype(np.float32)
        )

    def embed(paths: list[str]) -> np.ndarray:
        with torch.inference_mode():
            batches = (np.array([*map(prepare, paths[n : n + 16])]) for n in range(0, len(paths), 16))
            return torch.cat([network(torch.from_numpy(batch)).pooler_output for batch in batches]).numpy()

    return by_cosine(embed)


def siglip(_scratch: Path):
    """The model behind search by words, alone and as transformers runs it, with no re-ranking."""
    from benchmarks.semantic import Transformers

    return by_cosine(Transformers().pictures)


def by_cosine(embed: Callable[[list[str]], np.ndarray]):
    def rank(_folder: Path, photos: PhotoSet) -> Rankings:
        paths = list(photos.groups)
        vectors = embed(paths)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return {
            query: [paths[n] for n in np.argsort(-vectors @ vectors[paths.index(query)])]
            for query in photos.queries
        }

    return rank


RIVALS = {"colmap": colmap, "dinov2": dinov2, "siglip": siglip}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rivals", nargs="+", choices=RIVALS)
    parser.add_argument("--keep", type=Path, help="a folder in which COLMAP's tree stays for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = arguments.keep or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        engines = {name: RIVALS[name](scratch) for name in arguments.rivals}
        print("| Set | Engine | Score | Time | Times ours |\n|---|---|---|---|---|")
        for protocol in ("holidays", "ukb"):
            folder = (DATA / protocol).resolve()
            photos, start = read_photo_set(folder, protocol), time.perf_counter()
            score = evaluate(folder, protocol).score
            ours = time.perf_counter() - start
            print(f"| {protocol} | bagofcolors | {score:.3f} | {ours:.0f} s | |", flush=True)
            for name, rank in engines.items():
                start = time.perf_counter()
                rankings = rank(folder, photos)
                seconds = time.perf_counter() - start
                score = fmean(photos.score(query, rankings[query]) for query in photos.queries)
                print(
                    f"| {protocol} | {name} | {score:.3f} | {seconds:.0f} s | {seconds / ours:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()

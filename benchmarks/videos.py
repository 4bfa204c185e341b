"""Search inside videos and PDFs: how often it is right, and what indexing costs beside FFmpeg's decoding.

    python -m benchmarks.videos stills|flashes|pages|copies|speed [--more FOLDER] [--work FOLDER]

It needs the `ffmpeg` command. `--more` adds the videos of a folder to those of the test data, and `--work`
keeps the films and indexes for the next run.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from bagofcolors import Index
from benchmarks.pages import phrase, write
from benchmarks.timing import DATA, medians, report

CROP = 0.8
STILL_RATE = 5  # frames a second, of the other encoding
MOVING = 2.0  # grey levels by which a frame differs on average from those a second before and after it


def ffmpeg(*arguments: object, feed: bytes | None = None) -> bytes:
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, check=True, input=feed, stdout=subprocess.PIPE).stdout


def clips(more: Path | None) -> list[Path]:
    return sorted([*(DATA / "videos").resolve().iterdir(), *(more.iterdir() if more else ())])


def indexed(work: Path, name: str, paths: list[Path], photos: int) -> Index:
    index = Index.open(work / f"{name}.boc", create=True)
    index.add([*paths, *sorted((DATA / "train").iterdir())[:photos]], videos=True, documents=True)
    return index


def cropped(image: Image.Image, random: np.random.Generator) -> Image.Image:
    left, top = random.uniform(0, 1 - CROP, 2) * image.size
    return image.crop((left, top, left + CROP * image.width, top + CROP * image.height))


def share(name: str, outcomes: list[bool]) -> None:
    print(f"| {name} | {sum(outcomes)} of {len(outcomes)} | {100 * np.mean(outcomes):.1f}% |", flush=True)


def stills(work: Path, more: Path | None, photos: int, count: int) -> None:
    """Stills of a smaller MPEG-4 encoding of each clip. Of a film that is there several times, one stays."""
    films = list(
        {(one.stem if one.stem.startswith("sign") else one.stem[:5]): one for one in clips(more)}.values()
    )
    index, random, first, near, errors = (
        indexed(work, "stills", films, photos),
        np.random.default_rng(0),
        [],
        [],
        [],
    )
    for film in films:
        if not (folder := work / film.name).exists():
            folder.mkdir()
            smaller = "scale=trunc(min(iw*sar*0.75\\,960)/2)*2:trunc(ow/dar/2)*2"
            ffmpeg("-i", film, "-an", "-vf", smaller, "-c:v", "mpeg4", "-q:v", 5, folder / "other.mkv")
            ffmpeg(
                "-i",
                folder / "other.mkv",
                "-vf",
                f"fps={STILL_RATE}:round=up",
                "-q:v",
                4,
                folder / "%05d.jpg",
            )
        frames = sorted(folder.glob("*.jpg"))
        for number in random.choice(len(frames), min(count, len(frames)), replace=False).tolist():
            still = Image.open(frames[number])
            others = [frames[n] for n in (number - STILL_RATE, number + STILL_RATE) if 0 <= n < len(frames)]
            moves = all(np.abs(_grey(one) - _grey(frames[number])).mean() > MOVING for one in others)
            hit = index.search(cropped(still, random), k=1)[0]
            first.append(hit.path == str(film) and hit.verified)
            if first[-1] and moves:
                errors.append(abs(hit.time - number / STILL_RATE))
                near.append(errors[-1] <= 1)
            if not first[-1] or (moves and not near[-1]):
                print(
                    f"{film.name} at {number / STILL_RATE}: {Path(hit.path).name} at {hit.time}, {hit.match}"
                )
    share("Right video first, and verified", first)
    share(f"Within 1 s, where the scene moves (median {np.median(errors):.2f} s)", near)


def _grey(path: Path) -> np.ndarray:
    return np.asarray(Image.open(path).convert("L").resize((64, 48), Image.Resampling.BOX), np.float32)


def flashes(work: Path, more: Path | None, photos: int, count: int) -> None:
    """Photos that each show for one second of ten minutes of real footage, with no keyframe at the cuts."""
    shown, random, film = (
        sorted((DATA / "holidays").glob("*00.jpg"))[: 5 * count],
        np.random.default_rng(0),
        work / "long.mp4",
    )
    starts = np.linspace(5, 590, len(shown)).round() + random.integers(0, 25, len(shown)) / 25
    if not film.exists():
        raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "480x270", "-r", 25]
        sources = [one for one in clips(more) if not one.stem.startswith(("chair-1", "chair-2"))]
        ground = np.frombuffer(b"".join(ffmpeg("-i", one, "-t", 25, *raw, "-") for one in sources), np.uint8)
        ground = ground.reshape(-1, 270 * 480 * 3)
        frames = [ground[n % len(ground)].data for n in range(600 * 25)]
        for photo, start in zip(shown, (25 * starts).round().astype(int), strict=True):
            frames[start : start + 25] = [
                ImageOps.pad(Image.open(photo).convert("RGB"), (480, 270)).tobytes()
            ] * 25
        coding = ["-c:v", "libx264", "-preset", "veryfast", "-sc_threshold", 0, "-pix_fmt", "yuv420p"]
        ffmpeg(*raw, "-i", "-", *coding, film, feed=b"".join(frames))
    index = indexed(work, "flashes", [film], photos)
    hits = [index.search(photo, k=1)[0] for photo in shown]
    right = [
        h.path == str(film) and h.verified and -0.05 <= h.time - at <= 1
        for h, at in zip(hits, starts, strict=True)
    ]
    share("A photo shown for one second: first, verified, and in that second", right)
    print(f"{indexed(work, 'flashes alone', [film], 0).info().bytes * 6 / 1e6:.0f} MB of index an hour")


def pages(work: Path, more: Path | None, photos: int, count: int) -> None:
    """A hundred pages of text, each with a photo on a quarter of it."""
    shown, random, paper = (
        sorted((DATA / "holidays").glob("*00.jpg"))[100:200],
        np.random.default_rng(0),
        work / "report.pdf",
    )
    if not paper.exists():
        sheets = [Image.new("RGB", (1240, 1754), "white") for _ in shown]
        for sheet, photo in zip(sheets, shown, strict=True):
            for line in range(56):
                write(sheet, 90, 90 + 28 * line, phrase(random, 30)[:100], 21)
            picture = ImageOps.contain(Image.open(photo), (620, 877))
            sheet.paste(picture, (random.integers(60, 560), random.integers(60, 1694 - picture.height)))
        sheets[0].save(paper, save_all=True, append_images=sheets[1:], resolution=150)
    index = indexed(work, "pages", [paper], photos)
    hits = [index.search(photo, k=1)[0] for photo in shown]
    right = [hit.path == str(paper) and hit.page == number for number, hit in enumerate(hits, 1)]
    share("A photo on a page: first, with the right page", right)
    share("And verified", [one and hit.verified for one, hit in zip(right, hits, strict=True)])


def copies(work: Path, more: Path | None, photos: int, count: int) -> None:
    for group in indexed(work, "copies", clips(more), 0).duplicates():
        print(group.why, *(f"\n  {Path(member.path).name}: {member.relation}" for member in group.members))


def speed(work: Path, more: Path | None, photos: int, count: int) -> None:
    """A hand-held clip, enlarged to 1080p with grain, and coded as for the web and as by a phone."""
    picture = "crop=416:234,scale=1920:1080,noise=alls=6:allf=t"
    for name, coding in {"x264's groups": [], "a keyframe a second": ["-g", 30, "-bf", 0]}.items():
        piece, short, long = (work / f"{name} {length}.mp4" for length in ("piece", "short", "long"))
        if not long.exists():
            source = ["-i", DATA / "videos" / "chair-orig-22-sd-bar.mp4", "-t", 12, "-an", "-vf", picture]
            ffmpeg(*source, "-c:v", "libx264", "-preset", "veryfast", *coding, piece)
            ffmpeg("-stream_loop", 4, "-i", piece, "-c", "copy", short)
            ffmpeg("-stream_loop", 49, "-i", piece, "-c", "copy", long)
        peak, _ = _index_afresh(short, work)
        ours, peer = partial(_index_afresh, short, work), partial(ffmpeg, "-i", short, "-f", "null", "-")
        times = medians(1, False, ours=ours, peer=peer)
        report(f"Indexing a minute of 1080p, {name}", times["ours"], "ffmpeg -f null", times["peer"])
        long_peak, size = _index_afresh(long, work)
        print(
            f"{6 * size / 1e6:.0f} MB an hour; peak memory {peak:.0f} MB, ten times as long {long_peak:.0f}"
        )


def _index_afresh(film: Path, work: Path) -> tuple[float, int]:
    """The command's peak memory in megabytes, and the index's bytes."""
    with tempfile.TemporaryDirectory(dir=work) as folder:
        command = [sys.executable, "-m", "bagofcolors", "index", film, "--videos", "--db", f"{folder}/a.boc"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        assert not status
        return usage.ru_maxrss / 1024, Index.open(f"{folder}/a.boc").info().bytes


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (stills, flashes, pages, copies, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--more", type=Path)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--photos", type=int, default=1000, help="other pictures in the index")
    parser.add_argument("--count", type=int, default=8, help="stills of each clip")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (work := (chosen.work or Path(scratch)).resolve()).mkdir(exist_ok=True)
        tasks[chosen.task](work, chosen.more and chosen.more.resolve(), chosen.photos, chosen.count)

"""Seeded documents and screens. Those of one layout differ only in what is written on them."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Random = np.random.Generator


def phrase(random: Random, words: int) -> str:
    """Made-up words, of syllables."""
    syllables = [c + v for c in "bdfghklmnprstvw" for v in "aeiou"]
    return " ".join("".join(random.choice(syllables, random.integers(1, 4))) for _ in range(words))


def write(page: Image.Image, x: float, y: float, text: str, size: int, ink: object = "black") -> None:
    ImageDraw.Draw(page).text((x, y), text, ink, ImageFont.load_default(size))


def scan(page: Image.Image, random: Random) -> Image.Image:
    """Grey, a little askew, unevenly lit and noisy."""
    angle, shift = random.uniform(-1.5, 1.5), tuple(random.uniform(-10, 10, 2))
    grey = np.asarray(
        page.convert("L").rotate(angle, Image.Resampling.BICUBIC, translate=shift, fillcolor=255)
    )
    light = np.linspace(*random.uniform(0.86, 0.9, 2), len(grey))[:, None]
    return Image.fromarray(
        (15 + grey * light + random.normal(0, 4, grey.shape)).clip(0, 255).astype(np.uint8)
    )


def statement(random: Random) -> Image.Image:
    page = Image.new("RGB", (760, 1000), "white")
    draw = ImageDraw.Draw(page)
    draw.regular_polygon((90, 85, 40), 6, fill="navy")
    write(page, 150, 60, "Harbour Savings Bank", 38, "navy")
    write(page, 50, 160, f"Account {random.integers(10**7, 10**8)}   {phrase(random, 2).title()}", 20)
    for row in range(14):
        draw.rectangle((50, 230 + 46 * row, 710, 276 + 46 * row), "#eee" if row % 2 else "white", "grey")
        if row < 6 or random.random() < 0.5:
            write(page, 60, 242 + 46 * row, f"{random.integers(1, 29):02} May   {phrase(random, 3)}", 17)
            write(page, 620, 242 + 46 * row, f"{random.uniform(1, 999):.2f}", 17)
    write(page, 50, 920, "Please check this statement, and tell us of any mistake within six weeks.", 15)
    return page


def ticket(random: Random) -> Image.Image:
    """Only a number and a seat tell two apart."""
    page = Image.new("RGB", (800, 420), "white")
    ImageDraw.Draw(page).rounded_rectangle((25, 25, 775, 395), 24, outline="black", width=4)
    write(page, 60, 50, "RIVERSIDE CONCERT HALL", 44)
    for row, line in enumerate(
        ("An evening of string quartets", "Doors open at seven", "No refunds or exchanges")
    ):
        write(page, 60, 140 + 42 * row, line, 26)
    write(page, 60, 320, f"No. {random.integers(10**5, 10**6)}      Row {random.integers(1, 40)}", 22)
    return page


def letter(random: Random) -> Image.Image:
    page = Image.new("RGB", (700, 900), "white")
    for row in range(28):
        write(page, 60, 70 + 27 * row, phrase(random, 12), 16)
    return page


def messages(random: Random) -> Image.Image:
    page = Image.new("RGB", (540, 1000), "#e8edf3")
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, 540, 100), "#35506e")
    write(page, 30, 32, "< Walking group", 32, "white")
    for row in range(9):
        left = 25 + 130 * int(random.integers(2))
        draw.rounded_rectangle((left, 125 + 92 * row, left + 360, 197 + 92 * row), 14, "white")
        write(page, left + 16, 135 + 92 * row, f"{phrase(random, 4)}\n{phrase(random, 3)}", 21)
    return page


LAYOUTS = {
    "scanned statement": lambda random: scan(statement(random), random),
    "scanned ticket": lambda random: scan(ticket(random), random),
    "scanned letter": lambda random: scan(letter(random), random),
    "clean statement": statement,
    "chat": messages,
}

"""Colour names as people use them, which is not as CSS does: its navy is a royal blue."""

from collections.abc import Callable
from difflib import get_close_matches

from PIL import ImageColor

from bagofcolors.colors.targets import ANY_HUE, ColorFamily

VIVID = 140  # more chroma than sRGB has

# Hue, lightness and chroma. Photos expose for the middle, so their white is dim and their black is grey.
FAMILIES = {
    "black": ColorFamily(ANY_HUE, (0, 15), (0, 5)),
    "grey": ColorFamily(ANY_HUE, (38, 66), (0, 5)),
    "white": ColorFamily(ANY_HUE, (85, 100), (0, 6)),
    "red": ColorFamily((-10, 7), (32, 54), (54, VIVID), (255, 0, 0)),
    "orange": ColorFamily((17, 38), (50, 78), (55, VIVID), (255, 165, 0)),
    "yellow": ColorFamily((46, 62), (74, 100), (45, VIVID), (255, 255, 0)),
    "green": ColorFamily((78, 160), (25, 90), (20, VIVID), (0, 128, 0)),
    "blue": ColorFamily((198, 240), (30, 72), (26, VIVID), (0, 0, 255)),
    "purple": ColorFamily((262, 308), (20, 62), (24, VIVID), (128, 0, 128)),
    "pink": ColorFamily((-45, -14), (56, 88), (20, VIVID), (255, 192, 203)),
    "brown": ColorFamily((15, 36), (20, 46), (15, 45)),
    "beige": ColorFamily((27, 58), (68, 95), (12, 26)),
    "navy": ColorFamily((212, 242), (10, 26), (13, 50)),
    "teal": ColorFamily((170, 192), (30, 56), (18, VIVID)),
    "turquoise": ColorFamily((168, 190), (60, 92), (28, VIVID)),
    "maroon": ColorFamily((-22, 2), (16, 32), (28, 56)),
    "olive": ColorFamily((52, 78), (32, 56), (20, 60)),
    "cream": ColorFamily((38, 60), (88, 100), (10, 25)),
    "darkblue": ColorFamily((208, 242), (12, 34), (18, VIVID)),
    "lightblue": ColorFamily((192, 220), (68, 88), (15, 45)),
    "darkgrey": ColorFamily(ANY_HUE, (24, 40), (0, 5)),
    "lightgrey": ColorFamily(ANY_HUE, (68, 84), (0, 5)),
}

# Names that CSS lacks, or gives to another colour.
EXAMPLES = {
    "amber": "#f5b014",
    "apricot": "#f8b878",
    "aubergine": "#45203f",
    "babypink": "#f6c6d2",
    "brick": "#a04030",
    "bronze": "#a8742f",
    "camel": "#bd9660",
    "charcoal": "#38393c",
    "cherry": "#b8102e",
    "chocolate": "#4e2e1c",
    "cobalt": "#1848b0",
    "coffee": "#6b4c36",
    "copper": "#b56c3a",
    "denim": "#4a678c",
    "emerald": "#109860",
    "forestgreen": "#1f502c",
    "gold": "#d8b030",
    "indigo": "#382a80",
    "khaki": "#b0a070",
    "lavender": "#bca8e0",
    "lemon": "#f8ee50",
    "lilac": "#c8a4d8",
    "lime": "#9cdc30",
    "magenta": "#d82098",
    "mauve": "#a87c9c",
    "mint": "#a4e8c4",
    "mustard": "#c9a227",
    "ochre": "#c48a28",
    "offwhite": "#f2efe6",
    "peach": "#fcbf9c",
    "plum": "#6c2c5c",
    "rose": "#e07890",
    "royalblue": "#2448c0",
    "rust": "#a8481c",
    "sage": "#96a884",
    "sand": "#d8c294",
    "scarlet": "#e82010",
    "slate": "#66747f",
    "taupe": "#8c7c6e",
    "terracotta": "#c4643f",
}

SYNONYMS = {
    "aqua": "turquoise",
    "babyblue": "lightblue",
    "burgundy": "maroon",
    "cyan": "turquoise",
    "fuchsia": "magenta",
    "golden": "gold",
    "limegreen": "lime",
    "mintgreen": "mint",
    "navyblue": "navy",
    "olivegreen": "olive",
    "skyblue": "lightblue",
    "violet": "purple",
    "wine": "maroon",
}


def _light(family: ColorFamily) -> ColorFamily:
    top, (least, most) = min(family.lightness[1], 78), family.chroma
    top = max(top, sum(family.lightness) / 2)
    return ColorFamily(family.hue, (top - 2, top + 16), (0.7 * least, min(most, 65)))


def _dark(family: ColorFamily) -> ColorFamily:
    (bottom, top), (least, most) = family.lightness, family.chroma
    return ColorFamily(family.hue, (bottom - 12, bottom + (top - bottom) / 6), (0.7 * least, most))


def _muted(family: ColorFamily) -> ColorFamily:
    least, most = family.chroma
    return ColorFamily(family.hue, family.lightness, (0.5 * least, min(most, max(least, 6))))


def _bright(family: ColorFamily) -> ColorFamily:
    least, most = family.chroma
    # Only a colour can be more colourful; bright white is the whitest.
    if family.hue == ANY_HUE:
        return _light(family)
    return ColorFamily(family.hue, family.lightness, (max(1.2 * least, min(most, 90) / 2), VIVID))


def _pale(family: ColorFamily) -> ColorFamily:
    bottom, top = _light(family).lightness
    least, most = family.chroma
    return ColorFamily(family.hue, (bottom + 6, top + 10), (0.45 * least, min(most, max(least, 30))))


MODIFIERS: dict[str, Callable[[ColorFamily], ColorFamily]] = {
    "light": _light,
    "dark": _dark,
    "deep": _dark,
    "pale": _pale,
    "pastel": _pale,
    "bright": _bright,
    "vivid": _bright,
    "muted": _muted,
    "dull": _muted,
    "dusty": _muted,
}


def find_name(text: str) -> ColorFamily | None:
    """Ours first, then a modifier before any name, then CSS's. Case, spaces and hyphens do not matter."""
    name = _squeeze(text)
    name = SYNONYMS.get(name, name)
    if name in FAMILIES:
        return FAMILIES[name]
    if name in EXAMPLES:
        return _around(EXAMPLES[name])
    # CSS's deep pink and deep sky blue are vivid, not dark.
    if name.startswith("deep") and name in _CSS:
        return _around(_CSS[name])
    for word, modify in MODIFIERS.items():
        if name.startswith(word) and (family := find_name(name.removeprefix(word))):
            return modify(family)
    return _around(_CSS[name]) if name in _CSS else None


def suggest_name(text: str) -> str | None:
    """The known name that is spelled most like the text, if any is close."""
    everyday = [*FAMILIES, *EXAMPLES, *SYNONYMS]
    plain = [name for name in FAMILIES if not name.startswith(tuple(MODIFIERS))]
    names = {name: name for name in [*everyday, *_CSS]}
    names |= {word + name: f"{word} {name}" for word in MODIFIERS for name in plain}
    close = get_close_matches(_squeeze(text), names, 1, 0.7)
    return names[close[0]] if close else None


def _squeeze(text: str) -> str:
    return "".join(text.lower().replace("-", " ").replace("_", " ").split()).replace("gray", "grey")


def _around(code: str) -> ColorFamily:
    red, green, blue = ImageColor.getrgb(code)[:3]
    return ColorFamily.around((red, green, blue))


_CSS = {_squeeze(name): name for name in ImageColor.colormap}

"""Pictures that the tests draw for themselves."""

import numpy as np
from PIL import Image, ImageDraw


def scene(seed, size=(240, 180)):
    """Overlapping shapes in a few colours: enough keypoints to match, and unlike any other seed's."""
    random = np.random.default_rng(seed)
    colors = random.integers(0, 256, (6, 3))
    image = Image.new("RGB", (2 * size[0], 2 * size[1]), tuple(colors[0]))
    draw = ImageDraw.Draw(image)
    for reach in np.geomspace(0.3, 0.03, 160) * max(image.size):
        centre = random.uniform(0, 1, 2) * image.size
        points = centre + random.uniform(-reach, reach, (random.integers(3, 6), 2))
        shade = colors[random.integers(len(colors))] * random.uniform(0.6, 1)
        draw.polygon(points.ravel().tolist(), tuple(shade.astype(int).tolist()))
    return image.reduce(2)


def save_scenes(folder, seeds, suffix=".png", size=(240, 180)):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{seed}{suffix}" for seed in seeds]
    for seed, path in zip(seeds, paths, strict=True):
        scene(seed, size).save(path)
    return paths

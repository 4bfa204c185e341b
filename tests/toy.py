"""A channel that the package knows nothing of: a picture's mean brightness in each quarter."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from bagofcolors.channels.protocol import Channel
from bagofcolors.scoring.probe import Probe
from bagofcolors.store.layer import Packed

HOME = "tests.toy:QuartersChannel"


class QuartersChannel(Channel):
    name = method = "quarters"
    area = 64 * 64

    def extract(self, image):
        grey = Image.fromarray(image.picture.pixels).convert("F")
        return np.asarray(grey.resize((2, 2), Image.Resampling.BOX)).ravel()

    def pack(self, images):
        return Packed({"means": np.array(images)}, {})

    def probes(self, query, snapshot):
        if not query.asks(self):
            return []
        if query.pictures:
            return [QuartersProbe(self.extract(query.pictures.at(self.area)))]
        found = snapshot.find(self.name, query.own)
        return [QuartersProbe(found[0].arrays["means"][found[1]])] if found else []


@dataclass(frozen=True)
class QuartersProbe(Probe):
    means: np.ndarray
    channel = "quarters"

    def score_table(self, table):
        return 1 - np.abs(table.layer.arrays["means"] - self.means).mean(axis=1) / 255

    def evidence(self, scores):
        return 5 * scores

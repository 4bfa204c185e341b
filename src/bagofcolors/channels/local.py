"""Local features: SIFT keypoints, each with a visual word and 64 bits of shape and colour."""

from typing import Any

import numpy as np

from bagofcolors.channels.keypoints import KeypointChannel, first_pass
from bagofcolors.channels.protocol import Query
from bagofcolors.core.errors import UsageError
from bagofcolors.core.threads import Progress
from bagofcolors.features import extraction
from bagofcolors.features.description import Description, Features
from bagofcolors.features.model import Model
from bagofcolors.scoring.probe import Probe
from bagofcolors.store.snapshot import RowRef, Snapshot

MIRRORED_ROWS = 800  # of the query's best features; a mirrored picture is a copy, and needs few


class LocalChannel(KeypointChannel):
    name = "local"
    method = "local"
    lack = "is colour-only; use --method color, or add keypoints with `boc index --features all`"

    @classmethod
    def prepare(cls, model: Model, choice: str | None, progress: Progress) -> dict[str, Any]:
        if not model.settings.words:
            raise UsageError("That model has no vocabulary; use it with --features color.")
        return super().prepare(model, choice, progress)

    @property
    def area(self) -> int:
        return self.model.settings.area

    def extract(self, image: extraction.Prepared) -> Features:
        return extraction.find_features(image, self.model)

    def recall(self, snapshot: Snapshot, ref: RowRef) -> dict[str, Any]:
        return {"features": self.stored(snapshot, ref)}

    def kept_of(self, image: Description) -> Features:
        return image.features

    def probes(self, query: Query, snapshot: Snapshot) -> list[Probe]:
        if not query.description or not query.asks(self):
            return []
        features = query.description.features
        if query.method == self.method:
            return [self.probe(features, snapshot, query.voting)]
        mirrored = features.take(np.s_[:MIRRORED_ROWS]).mirrored()
        return [self.probe(side, snapshot, first_pass(query.voting)) for side in (features, mirrored)]

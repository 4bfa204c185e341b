"""Finer local features of large pictures, for finding small parts of them."""

from collections.abc import Sequence
from typing import Any

from bagofcolors.channels import keypoints
from bagofcolors.channels.protocol import Channel, Query
from bagofcolors.core.errors import UsageError
from bagofcolors.core.threads import Progress
from bagofcolors.features import extraction
from bagofcolors.features.description import Features
from bagofcolors.features.extraction import Budget
from bagofcolors.features.model import Model
from bagofcolors.scoring.probe import Probe
from bagofcolors.store.layer import LayerWriter, Packed, Sources
from bagofcolors.store.snapshot import Snapshot

# As multiples of the model's own. The pyramid's time grows with the area, and the index with the keypoints.
AREA, KEYPOINTS = 10 / 3, 4.5
LEAST_GAIN = 1.5  # a picture with fewer times the working area has no finer detail to speak of


class FineChannel(Channel):
    """It has the local channel's vocabulary and a larger budget, which the index records as its `config`."""

    name = "fine"

    @classmethod
    def prepare(cls, model: Model, choice: str | None, progress: Progress) -> dict[str, Any]:
        if not model.settings.words:
            raise UsageError("That model has no vocabulary, so it cannot describe fine features.")
        budget = Budget.for_area(
            round(AREA * model.settings.area), round(KEYPOINTS * model.settings.keypoints)
        )
        return super().prepare(model, choice, progress) | budget._asdict()

    @property
    def identity(self) -> str:
        return self.model.vocabulary_id

    @property
    def area(self) -> int:
        return Budget(**self.config).area

    def extract(self, image: extraction.Prepared) -> Features:
        budget, (height, width) = Budget(**self.config), image.picture.pixels.shape[:2]
        if width * height < LEAST_GAIN * self.model.settings.area:
            return Features.empty()
        count = round(budget.keypoints * width * height / budget.area)
        return extraction.find_features(
            image, self.model, budget=budget._replace(area=width * height, keypoints=count)
        )

    def pack(self, images: Sequence[Features]) -> Packed:
        return keypoints.pack_features(images, self.model.settings.words)

    def merge(self, sources: Sources, writing: LayerWriter) -> None:
        keypoints.merge_features(sources, writing)

    def probes(self, query: Query, snapshot: Snapshot) -> list[Probe]:
        """None for the short list: `ranking.details` asks, with the query at each scale that it may have."""
        return []

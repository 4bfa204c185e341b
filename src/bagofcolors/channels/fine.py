"""Finer local features of large pictures, for finding small parts of them."""

from typing import Any

from bagofcolors.channels.keypoints import KeypointChannel
from bagofcolors.channels.protocol import Query
from bagofcolors.core.errors import UsageError
from bagofcolors.core.threads import Progress
from bagofcolors.features import extraction
from bagofcolors.features.description import Features
from bagofcolors.features.extraction import KeypointBudget
from bagofcolors.features.model import Model
from bagofcolors.scoring.probe import Probe
from bagofcolors.store.snapshot import Snapshot

# As multiples of the model's own. The pyramid's time grows with the area, and the index with the keypoints.
AREA, KEYPOINTS = 10 / 3, 4.5
LEAST_GAIN = 1.5  # a picture with fewer times the working area has no finer detail to speak of


class FineChannel(KeypointChannel):
    """It has the local channel's vocabulary and a larger budget, which the index records as its `config`."""

    name = "fine"
    finer = True

    @classmethod
    def prepare(cls, model: Model, choice: str | None, progress: Progress) -> dict[str, Any]:
        if not model.settings.words:
            raise UsageError("That model has no vocabulary, so it cannot describe fine features.")
        budget = KeypointBudget.for_area(
            round(AREA * model.settings.area), round(KEYPOINTS * model.settings.keypoints)
        )
        return super().prepare(model, choice, progress) | budget._asdict()

    @property
    def identity(self) -> str:
        return self.model.vocabulary_id

    @property
    def area(self) -> int:
        return KeypointBudget(**self.config).area

    @property
    def scale_shift(self) -> int:
        return KeypointBudget(**self.config).scale_shift

    def extract(self, image: extraction.Prepared) -> Features:
        budget, (height, width) = KeypointBudget(**self.config), image.picture.pixels.shape[:2]
        if width * height < LEAST_GAIN * self.model.settings.area:
            return Features.empty()
        count = round(budget.keypoints * width * height / budget.area)
        return extraction.find_features(
            image, self.model, budget=budget._replace(area=width * height, keypoints=count)
        )

    def probes(self, query: Query, snapshot: Snapshot) -> list[Probe]:
        """None for the short list: `ranking.details` asks, with the query at each scale that it may have."""
        return []

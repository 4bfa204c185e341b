"""How much work goes into one task."""

from bagofcolors.indexing.tasks import File, Item

BATCH_ITEMS = 32
BATCH_BYTES = 24 << 20
TASKS_PER_WORKER = 3  # enough that none waits for the coordinator


class Batcher:
    """Batches are small at first, so that a few photos also keep every worker busy."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._batch: list[Item] = []
        self._size = self._seen = 0

    def add(self, item: Item) -> bool:
        """Return whether the batch is full."""
        self._batch.append(item)
        self._size += item.found.size if isinstance(item, File) else item.size
        self._seen += 1
        most = min(BATCH_ITEMS, (self._seen - 1) // (2 * self._workers))
        return len(self._batch) >= most or self._size >= BATCH_BYTES

    def take(self) -> list[Item]:
        batch, self._batch, self._size = self._batch, [], 0
        return batch

"""How much work goes into one task."""

from bagofcolors.indexing.tasks import FileJob, Given, Item

BATCH_ITEMS = 32
FILE_BYTES = 96 << 20
GIVEN_BYTES = 24 << 20  # less, since these are held in memory
TASKS_PER_WORKER = 3  # enough that none waits for the coordinator


class Batcher:
    """Batches are small at first and at the end, so that every worker is busy for the whole run."""

    def __init__(self, workers: int, total: int | None = None) -> None:
        self._workers, self._total = workers, total
        self._batch: list[Item] = []
        self._size = self._seen = 0

    def add(self, item: Item) -> bool:
        """Return whether the batch is full."""
        self._batch.append(item)
        self._size += item.size if isinstance(item, Given) else 0 if item.part else item.found.size
        self._seen += 1
        left = self._seen if self._total is None else self._total - self._seen + len(self._batch)
        most = min(BATCH_ITEMS, min(self._seen - 1, left) // (2 * self._workers))
        return len(self._batch) >= most or self._size >= (
            FILE_BYTES if isinstance(item, FileJob) else GIVEN_BYTES
        )

    def take(self) -> list[Item]:
        batch, self._batch, self._size = self._batch, [], 0
        return batch

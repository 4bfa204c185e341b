"""Bound the memory that all decoding threads take together."""

import threading


class MemoryBudget:
    """A number of bytes that threads take and give back."""

    def __init__(self, total: int) -> None:
        self._total = total
        self.reset()

    def reset(self) -> None:
        """For the child of a fork, which has none of the threads that held shares or locks."""
        self._free = self._total
        self._changed = threading.Condition()
        self._next_in_line = threading.Lock()  # or a stream of small files would starve a large one

    def take(self, wanted: int) -> int:
        """Wait for `wanted` bytes and return how many to give back. Whoever wants too many runs alone."""
        share = min(wanted, self._total)
        with self._next_in_line, self._changed:
            self._changed.wait_for(lambda: self._free >= share)
            self._free -= share
        return share

    def give_back(self, share: int) -> None:
        with self._changed:
            self._free += share
            self._changed.notify()


Budget = MemoryBudget

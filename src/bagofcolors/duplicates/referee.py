from bagofcolors.duplicates.comparisons import Comparisons as Referee
from bagofcolors.duplicates.comparisons import Run, running

__all__ = ["Referee", "Run", "running"]

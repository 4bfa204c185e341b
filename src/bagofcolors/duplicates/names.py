"""The old home of `signs_of_a_copy`."""

from bagofcolors.files.names import signs_of_a_copy

__all__ = ["signs_of_a_copy"]

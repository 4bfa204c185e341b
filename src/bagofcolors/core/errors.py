"""What can go wrong. Each message is one sentence that names the cause and the remedy."""


class BocError(Exception):
    """Base of every error that this package raises on purpose."""


class UsageError(BocError, ValueError):
    """An argument makes no sense, whatever the index holds."""


class ImageError(BocError):
    """An image cannot be read."""


class NotAnImageError(ImageError):
    """The content is in no picture format that we know."""


class MissingExtraError(BocError):
    """The work needs an optional dependency that is not installed."""

    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(purpose, extra)

    def __str__(self) -> str:
        purpose, extra = self.args
        return f"{purpose} needs the '{extra}' extra: install bagofcolors[{extra}]."


class DamagedError(BocError):
    """A file of an index, or a model, is not what was written."""


class BusyError(BocError):
    """Another writer has the index."""


class NoIndexError(BocError):
    """There is no index in that folder."""


class NotIndexedError(BocError):
    """An item is not, or is no longer, in the index that it was given to."""

"""Every channel, by name. Its module is imported only when it has work, so a refresh starts at once."""

import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from bagofcolors.core.errors import BocError, UsageError
from bagofcolors.core.options import Channels
from bagofcolors.core.threads import Progress, silent
from bagofcolors.features.model import Model
from bagofcolors.store.tables.segments import ChannelRecord

if TYPE_CHECKING:
    from bagofcolors.channels.protocol import Channel

REGISTRY = {
    "color": "bagofcolors.channels.color:ColorChannel",
    "local": "bagofcolors.channels.local:LocalChannel",
    "preview": "bagofcolors.channels.preview:PreviewChannel",
    "fine": "bagofcolors.channels.fine:FineChannel",
    "semantic": "bagofcolors.channels.semantic:SemanticChannel",
}
# The channels that an index has from the start. A preview would add a third to the time that colour takes.
FEATURES = {"all": ("color", "local", "preview"), "color": ("color",)}
PICTORIAL = ("preview",)  # those that show the picture, and so are erased when it is removed


class ChannelSpec(NamedTuple):
    """An index's channel, in a form that any worker can open."""

    home: str  # module:class
    record: ChannelRecord

    def open(self, model: Model) -> "Channel":
        channel: Channel = pkgutil.resolve_name(self.home)(model, self.record.config)
        return channel


def specs_of(records: Mapping[str, ChannelRecord]) -> dict[str, ChannelSpec]:
    if unknown := records.keys() - REGISTRY.keys():
        raise BocError(
            f"The index has a channel, {min(unknown)}, that is not known here; upgrade bagofcolors."
        )
    return {name: ChannelSpec(REGISTRY[name], record) for name, record in records.items()}


def open_channels(records: Mapping[str, ChannelRecord], model: Model) -> dict[str, "Channel"]:
    return {name: spec.open(model) for name, spec in specs_of(records).items()}


def kind_of(name: str) -> "type[Channel]":
    if not isinstance(name, str) or name not in REGISTRY:
        raise UsageError(f"A channel is one of {', '.join(REGISTRY)}, not {name!r}.")
    kind: type[Channel] = pkgutil.resolve_name(REGISTRY[name])
    return kind


def new_record(
    name: str, model: Model, choice: str | None = None, progress: Progress = silent
) -> ChannelRecord:
    """Make a channel ready for use, and say what an index must remember of it."""
    kind = kind_of(name)
    config = kind.prepare(model, choice, progress)
    return ChannelRecord(name, kind(model, config).identity, config)


def features_of(names: Mapping[str, object]) -> Channels:
    return "all" if "local" in names else "color"

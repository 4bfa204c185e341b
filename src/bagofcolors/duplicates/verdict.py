"""What comparing two files has shown."""

from dataclasses import dataclass, field, replace
from typing import Literal

Kinship = Literal["different", "resaved", "cropped", "edited"]
# What one file can have over another. "detail" is plain to see; "source" rests on traces of resaving.
Lead = Literal["unstamped", "unframed", "whole", "color", "transparency", "detail", "source"]


@dataclass
class Verdict:
    """The two files are its sides, 0 and 1."""

    kinship: Kinship = "different"
    leads: dict[Lead, int] = field(default_factory=dict)  # the side that has each
    spare: list[int] = field(default_factory=list)  # the sides whose pixels the other one holds
    distance: float = 0.0  # in levels; of several likely sources of a small copy, the nearest is the one
    marked: bool = False  # something was drawn on one of them

    def swapped(self) -> "Verdict":
        leads = {lead: 1 - side for lead, side in self.leads.items()}
        return replace(self, leads=leads, spare=[1 - side for side in self.spare])

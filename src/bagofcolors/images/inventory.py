"""The former names of `containers.contents`, `containers.metadata` and `inspection`."""

from bagofcolors.containers.contents import Contents
from bagofcolors.containers.metadata import read_camera
from bagofcolors.images.inspection import read_contents

__all__ = ["Contents", "read_camera", "read_contents"]

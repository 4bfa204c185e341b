"""SQL for a path and for all that lies under it. Each fragment takes the parameters of `path_parameters`."""

import os

WITHIN = "(path = :path OR (path >= :low AND path < :high))"
FOLDERS_UNDER = f"SELECT id FROM folders WHERE {WITHIN}"
FOLDER_ID = "(SELECT id FROM folders WHERE path = :folder)"
FILE = f"folder = {FOLDER_ID} AND name = :name"
UNDER = f"(folder IN ({FOLDERS_UNDER}) OR ({FILE}))"


def path_parameters(path: bytes) -> dict[str, object]:
    low = os.path.join(path, b"")
    folder, name = os.path.split(path)
    return {"path": path, "low": low, "high": low[:-1] + bytes([low[-1] + 1]), "folder": folder, "name": name}

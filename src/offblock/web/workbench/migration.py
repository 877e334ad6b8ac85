"""Bringing the `workspace.json` of an earlier release up to the present format."""

from typing import Any


def from_format_1(index: dict[str, Any]) -> dict[str, Any]:
    """In format 1 a layout held the airport of all its files. Now each file holds its own, and a new file is asked.

    Which layout a file has is not known until it is opened, so each file gets the airport of every layout.
    """
    airports = {}
    layouts = {}
    for layout_id, layout in index["layouts"].items():
        settings = dict(layout["settings"])
        if station := settings.pop("station", None):
            airports[layout_id] = station
        layouts[layout_id] = layout | {"settings": settings, "airports": [station] if station else []}
    files = [file | {"airports": airports} for file in index["files"]]
    return index | {"format": 2, "files": files, "layouts": layouts}

"""A folder for what is worth keeping between commands, where the user has no home folder that can be written."""

import os
import stat
import sys
import tempfile
from pathlib import Path

_ONLY_THE_OWNER = 0o700


def private_temporary_folder(name: str) -> Path:
    """The same folder each time, unless another user could have put files in it. Then it is a new one."""
    if sys.platform != "win32":
        folder = Path(tempfile.gettempdir(), f"{name}-{os.getuid()}")
        if not os.path.lexists(folder):
            folder.mkdir(_ONLY_THE_OWNER, exist_ok=True)
        status = folder.lstat()
        is_own_folder = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
        if is_own_folder and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            return folder
    return Path(tempfile.mkdtemp(prefix=f"{name}-"))

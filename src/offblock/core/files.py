"""Writing files so that no reader sees half of one and no input is lost."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from offblock.core.errors import OffblockError


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only if the block ends well."""
    target = Path(path)
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OffblockError(
            f"{target}: cannot write this file ({error.strerror or error}).\n"
            "Choose another path, or check the folder's permissions and free space."
        ) from error


def spare_inputs(out: Path | None, inputs: Iterable[Path]) -> None:
    """Refuse an output that would replace one of `inputs`, or a file in one that is a folder."""
    if out is None or not out.exists():
        return
    for given in inputs:
        if given.exists() and (out.samefile(given) or out.resolve().is_relative_to(given.resolve())):
            where = f" (it is in {given})" if given.is_dir() and not out.samefile(given) else ""
            raise OffblockError(f"{out}: this is one of the inputs{where}, and would be lost.\nChoose another path.")

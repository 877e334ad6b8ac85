"""Writing files so that no reader sees half of one and no input is lost."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import combinations, product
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


def spare_inputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse an output that would replace another, one of `inputs`, or a file in one that is a folder."""
    written = [*filter(None, outputs)]
    for out, other in combinations(written, 2):
        if out.resolve() == other.resolve():
            raise OffblockError(f"{out}: two outputs have this path, and one would be lost.\nChoose another for one.")
    for out, given in product(written, filter(None, inputs)):
        if not (out.exists() and given.exists()):
            continue
        if out.samefile(given) or out.resolve().is_relative_to(given.resolve()):
            where = f" (it is in {given})" if given.is_dir() and not out.samefile(given) else ""
            raise OffblockError(f"{out}: this is one of the inputs{where}, and would be lost.\nChoose another path.")

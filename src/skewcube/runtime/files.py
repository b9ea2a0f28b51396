"""Writing a file whole or not at all."""

import os
import shutil
from pathlib import Path
from uuid import uuid4

from skewcube.errors import InputError


def write_whole(path: str | os.PathLike[str], content: str | bytes | bytearray) -> None:
    """Replace the file at `path`, or leave it as it was. Text is written as UTF-8."""
    data = content.encode() if isinstance(content, str) else content
    try:
        given = Path(os.path.expanduser(path))
        if given.exists() and not given.is_file():
            # A pipe or a device is written to, never replaced.
            given.write_bytes(data)
        else:
            _replace(given.resolve(), data)
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)}: {error.strerror}.") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot write to {path!r:.200}: it is not a file's path.") from error


def _replace(target: Path, data: bytes | bytearray) -> None:
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

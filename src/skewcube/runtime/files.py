"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from uuid import uuid4

from skewcube.errors import InputError


def write_whole(path: str | os.PathLike[str], content: str | bytes | Iterable[bytes]) -> None:
    """Replace the file at `path`, or leave it as it was. Text is written as UTF-8."""
    data = content.encode() if isinstance(content, str) else content
    parts = [data] if isinstance(data, bytes) else data
    try:
        given = Path(os.path.expanduser(path))
        if given.exists() and not given.is_file():
            # A pipe or a device is written to, never replaced.
            with given.open("wb") as file:
                file.writelines(parts)
        else:
            _replace(given.resolve(), parts)
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)}: {error.strerror}.") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot write to {path!r:.200}: it is not a file's path.") from error


def _replace(target: Path, parts: Iterable[bytes]) -> None:
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

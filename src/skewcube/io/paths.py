"""From a path, folder, glob, list, stream or database to the files that it means."""

import glob
import os
import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from skewcube.errors import InputError, choices
from skewcube.io.files import File, blaming, format_by_ending
from skewcube.io.options import Query
from skewcube.io.table import listed
from skewcube.runtime.secrets import Address, is_address

_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"
_WEB = re.compile(r"(https?|s?ftp|file|s3a?|gc?s|az|abfss?|hdfs|hf)://", re.IGNORECASE)
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json*": "Iceberg"}


@dataclass(frozen=True)
class FileSet:
    """The files of one table."""

    files: list[File]
    several: bool = False
    """Whether they came from a folder, a glob or a list."""
    keys: dict[str, list[str | None]] = field(default_factory=dict)
    """For folders named key=value: each key's value for each file."""
    notes: tuple[str, ...] = ()
    query: str | None = None
    is_delta: bool = False


def needs_reading(data: object) -> bool:
    if isinstance(data, list | tuple):
        return bool(data) and all(isinstance(item, str | os.PathLike) for item in data)
    is_stream = callable(getattr(type(data), "read", None))
    return isinstance(data, str | os.PathLike | Query) or is_stream or _is_connection(data)


def _is_connection(data: object) -> bool:
    return any(hasattr(type(data), own) for own in ("cursor", "exec_driver_sql", "raw_connection"))


def list_files(data: Any) -> FileSet:
    """The files that `data` names, in a fixed order."""
    if isinstance(data, Query):
        return replace(list_files(data.database), query=data.sql)
    if _is_connection(data):
        return FileSet([File("the database", data)])
    if is_address(data):
        return _at_address(Address.of(data))
    if isinstance(data, list | tuple):
        listings = [list_files(item) for item in data]
        files = [file for listing in listings for file in listing.files]
        _refuse_logs([own.files[0].content / "_" for own in listings if own.is_delta])
        folders = [file.content.parent for file in files if isinstance(file.content, Path)]
        root = Path(os.path.commonpath(folders)) if folders else Path()
        notes = tuple(note for listing in listings for note in listing.notes)
        return FileSet(files, True, _keys(files, root), notes)
    if not isinstance(data, str | os.PathLike):
        return FileSet([_drained(str(getattr(data, "name", "the stream")), data)])
    name = os.fsdecode(data)
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
        return FileSet([_drained("standard input", getattr(sys.stdin, "buffer", sys.stdin))])
    return _at(name)


def _drained(name: str, stream: Any) -> File:
    with blaming(name, ValueError):
        content = stream.read()
        return File(name, content.encode() if isinstance(content, str) else content)


def _at_address(address: Address) -> FileSet:
    if local := re.fullmatch(r"(?:sqlite|duckdb):///(.*)", address):
        return _at(local[1])
    if _WEB.match(address):
        raise InputError(
            f"{address} is an address, and only local files are read. Download it, or pass a "
            "Polars lazy frame that scans it."
        )
    return FileSet([File(str(address), address.whole)])


def _at(name: str) -> FileSet:
    if not name or "\0" in name:
        raise InputError(f"{name!r} is not a path. Give the path of a file or folder.")
    path = Path(os.path.expanduser(name))
    with blaming(name[:200]):
        if (path / "_delta_log").is_dir():
            return FileSet([File(name, path.absolute())], is_delta=True)
        if path.is_dir():
            return _data_among(_walk(path), path, name)
        if path.is_file():
            return FileSet([File(name, path.absolute())])
        if path.exists():  # A pipe can be read only once.
            return FileSet([File(name, path.read_bytes())])
        root = next((parent for parent in path.parents if parent.is_dir()), Path())
        pattern = str(path.relative_to(root))
        matches = [root / match for match in glob.glob(pattern, root_dir=root, recursive=True)]
        if not matches:
            beside = sorted(entry.name for entry in root.iterdir() if not _hidden(entry.name))
            hint = choices(path.name, beside, most=8) if beside else "The folder is empty."
            raise InputError(f"There is no file {name}. {hint}")
        shown = [path for path in matches if not any(map(_hidden, path.relative_to(root).parts))]
        found = {file for path in shown for file in (_walk(path) if path.is_dir() else [path])}
        return _data_among(sorted(found), root, name, chosen=bool(path.suffix.strip(".*")))


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def _walk(folder: Path) -> list[Path]:
    entries = sorted(entry for entry in folder.iterdir() if not _hidden(entry.name))
    return [file for entry in entries for file in (_walk(entry) if entry.is_dir() else [entry])]


def _data_among(paths: list[Path], root: Path, name: str, chosen: bool = False) -> FileSet:
    """Where some files are named as tables, the others (a README, say) are left out."""
    _refuse_logs(paths)
    tables = [path for path in paths if chosen or format_by_ending(path)] or paths
    if not tables:
        raise InputError(f"There are no data files in {name}.")
    others = [str(path.relative_to(root)) for path in sorted(set(paths) - set(tables))]
    notes = (f"Left out files that are not named as tables: {listed(others)}.",) if others else ()
    files = [File(str(path), path.absolute()) for path in tables]
    return FileSet(files, True, _keys(files, root.absolute()), notes)


def _refuse_logs(paths: list[Path]) -> None:
    """The folder of a table with a log keeps old versions of its rows too."""
    for folder in {above for path in paths for above in path.absolute().parents}:
        for kind in (kind for log, kind in _LOGS.items() if any(folder.glob(log))):
            way = "Give that folder alone" if kind == "Delta Lake" else "Pass a frame of its rows"
            raise InputError(f"{folder} is a {kind} table, whose files hold old rows too. {way}.")


def _keys(files: list[File], root: Path) -> dict[str, list[str | None]]:
    def of(file: File) -> dict[str, str | None]:
        path = file.content.parent.relative_to(root) if isinstance(file.content, Path) else Path()
        pairs = (folder.split("=", 1) for folder in path.parts if "=" in folder)
        return {unquote(key): None if text == _NULL_KEY else unquote(text) for key, text in pairs}

    found = [of(file) for file in files]
    for file, keys in zip(files, found, strict=True):
        if keys.keys() != found[0].keys():
            raise InputError(
                f"{file.name} and {files[0].name} lie under different key=value folders. "
                "Give only the files of one table."
            )
    return {key: [keys[key] for keys in found] for key in found[0]}

"""The rows of a query, in batches. Nothing is ever committed, and files open read-only."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any
lazy import sqlite3

from skewcube.errors import InputError, SkewcubeError
from skewcube.io.columns import is_instance
from skewcube.io.files import File
from skewcube.io.options import spelled
from skewcube.io.table import batch_rows, listed
from skewcube.runtime.optional import require
from skewcube.runtime.secrets import without_passwords

_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
_STREAMED = {"stream_results": True, "no_parameters": True}


def query_batches(file: File, kind: str, sql: str | None) -> Iterator[tuple[list[str], list[Any]]]:
    """The names of the columns, and their values in each of one or more batches."""
    try:
        with ExitStack() as stack:
            connection = _connected(file.content, kind, stack)
            tables = [] if sql or kind == "database" else connection.execute(_TABLES).fetchall()
            if not sql and len(tables) != 1:
                held = f"has the tables {listed([n for (n,) in tables], 20)}" * bool(tables)
                raise InputError(
                    f"{file.name} {held or 'needs a query'}. Choose the rows, as in "
                    f"{spelled('query', 'SELECT * FROM orders')}."
                )
            sql = sql or 'SELECT * FROM "{}"'.format(tables[0][0].replace('"', '""'))
            yield from _fetched(connection, sql, stack)
    except SkewcubeError, MemoryError:
        raise
    except Exception as error:  # Each driver has errors of its own, and some quote the address.
        reason = str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")
        message = f"Cannot read {file.name}: {without_passwords(reason, file.content)[:300]}."
        raise InputError(message) from None


def _connected(database: Any, kind: str, stack: ExitStack) -> Any:
    if kind != "database" and not isinstance(database, Path):
        raise ValueError("a database must be a file on disk")
    if kind == "sqlite":
        return stack.enter_context(
            closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True))
        )
    if kind == "duckdb":
        return stack.enter_context(require("duckdb", "database").connect(database, read_only=True))
    if isinstance(database, str):
        address = re.sub("^postgres(ql)?:", "postgresql+psycopg:", database)
        database = require("sqlalchemy", "database").create_engine(address)
        stack.callback(database.dispose)
        database = database.execution_options(postgresql_readonly=True)
    is_engine = is_instance(database, "sqlalchemy", "Engine")
    return stack.enter_context(database.connect()) if is_engine else database


def _fetched(connection: Any, sql: str, stack: ExitStack) -> Iterator[tuple[list[str], list[Any]]]:
    if is_instance(connection, "duckdb", "DuckDBPyConnection"):
        require("pyarrow", "database")
        reader = connection.sql(sql).to_arrow_reader(batch_rows(1) // 8)
        yield reader.schema.names, reader.schema.empty_table().columns
        yield from ((batch.schema.names, batch.columns) for batch in reader)
        return
    if hasattr(connection, "exec_driver_sql"):
        cursor = stack.enter_context(connection.exec_driver_sql(sql, execution_options=_STREAMED))
        names = list(cursor.keys())
    else:
        # Without a name for its cursor, psycopg would hold every row in memory.
        named = type(connection).__module__.startswith("psycopg")
        options = {"name": "skewcube", "withhold": connection.autocommit} if named else {}
        cursor = stack.enter_context(closing(connection.cursor(**options)))
        cursor.execute(sql)
        names = [column[0] for column in cursor.description or ()]
    yield names, [[]] * len(names)
    while rows := cursor.fetchmany(max(batch_rows(len(names)) // 8, 1)):
        rows = [row.values() for row in rows] if isinstance(rows[0], dict) else rows
        yield names, list(zip(*rows, strict=True))

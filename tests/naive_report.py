"""Running a copied filter as its reader would."""

import duckdb
import pandas as pd
import polars as pl


def run_filter(code, dialect, df):
    """The rows of a Polars or pandas table that the code selects."""
    if dialect == "sql":
        with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as db:
            db.register("given", df)
            # A table of DuckDB's own, so that Arrow does not do the filtering for it.
            db.execute("CREATE TABLE df AS SELECT * FROM given")
            return db.sql(code).df()
    if dialect == "pandas" and isinstance(df, pl.DataFrame):
        df = df.to_pandas()
    return eval(code, {"df": df, "pd": pd, "pl": pl})

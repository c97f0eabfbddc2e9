"""Bringing generated hits into a Postgres table."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.csv

from tests.support.database import Database

from .workload import Batch


def fill(db: Database, table: str, columns: dict[str, str], batches: Iterable[Batch]) -> None:
    """Makes `table` anew from the named columns, given with their SQL types."""
    definition = ", ".join(f"{name} {kind}" for name, kind in columns.items())
    with db.connection.transaction(), db.connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE IF EXISTS {table}")
        cursor.execute(f"CREATE UNLOGGED TABLE {table} ({definition})")
        # Frozen rows spare the first reader, which is timed, from rewriting every page.
        with cursor.copy(f"COPY {table} FROM STDIN (FORMAT csv, FREEZE)") as copy:
            for batch in batches:
                for part in batch.table(list(columns)).to_batches(20_000):
                    text = pa.BufferOutputStream()
                    pyarrow.csv.write_csv(
                        part, text, pyarrow.csv.WriteOptions(include_header=False)
                    )
                    copy.write(text.getvalue().to_pybytes())
    db.execute(f"ANALYZE {table}")

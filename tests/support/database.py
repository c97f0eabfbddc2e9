"""One database, with short ways to ask it things."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import psycopg
from psycopg import sql
from psycopg.rows import TupleRow

Connection = psycopg.Connection[TupleRow]
Params = Sequence[Any] | Mapping[str, Any] | None
Query = str | sql.Composed


class Database:
    """Queries run as the superuser, on one connection in autocommit mode."""

    def __init__(self, port: int, name: str) -> None:
        self.port = port
        self.name = name
        self.url = self.url_for("postgres")
        self._opened: list[Connection] = []

    def url_for(self, user: str) -> str:
        return f"postgresql://{user}@127.0.0.1:{self.port}/{self.name}"

    def connect(self, user: str = "postgres", autocommit: bool = True) -> Connection:
        """A further connection, closed with the database at the latest."""
        self._opened.append(psycopg.connect(self.url_for(user), autocommit=autocommit))
        return self._opened[-1]

    @cached_property
    def connection(self) -> Connection:
        return self.connect()

    def close(self) -> None:
        """Closes every connection. The next query opens a new one."""
        while self._opened:
            self._opened.pop().close()
        self.__dict__.pop("connection", None)

    def execute(self, query: Query, params: Params = None) -> psycopg.Cursor[TupleRow]:
        return self.connection.execute(query, params)

    def rows(self, query: Query, params: Params = None) -> list[TupleRow]:
        return self.execute(query, params).fetchall()

    def dicts(self, query: Query, params: Params = None) -> list[dict[str, Any]]:
        cursor = self.execute(query, params)
        names = [column.name for column in cursor.description or []]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def column(self, query: Query, params: Params = None) -> list[Any]:
        return [value for (value,) in self.rows(query, params)]

    def row(self, query: Query, params: Params = None) -> TupleRow:
        (row,) = self.rows(query, params)
        return row

    def value(self, query: Query, params: Params = None) -> Any:
        (value,) = self.row(query, params)
        return value

    def set(self, setting: str, value: object) -> None:
        """Changes a setting for the main connection and for all later ones."""
        change = sql.SQL("SET {} = {}").format(sql.Identifier(setting), str(value))
        self.execute(sql.SQL("ALTER DATABASE {} {}").format(sql.Identifier(self.name), change))
        self.execute(change)

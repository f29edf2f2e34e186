"""Makes Python's values of JSON, by the types of internal/transport/process/doc.go."""

from __future__ import annotations

import re
from base64 import b64decode
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

Field = dict[str, Any]
Reader = Callable[[Any], Any]

_NO_DEFAULT: Any = object()


def _letters(name: str) -> str:
    return name.strip().lower()


def _words(name: str) -> str:
    start, rest = re.split(r"(?<![^_-])(?![_-])", _letters(name), maxsplit=1)  # what a name begins with stays, so _id is not id
    return start + re.sub("[ _-]", "", rest)


class Row(dict[str, Any]):
    """A dict that, for a key which it lacks, takes one that differs only in letter case, spaces, hyphens and underscores."""

    __slots__ = ()

    def _key(self, name: Any) -> Any:
        for spell in (_letters, _words) if isinstance(name, str) and not super().__contains__(name) else ():
            wanted = spell(name)
            for key in self:
                if isinstance(key, str) and spell(key) == wanted:
                    return key
        return name

    def __missing__(self, name: str) -> Any:
        key = self._key(name)
        if key is name:
            raise KeyError(name)
        return self[key]

    def __contains__(self, name: object) -> bool:
        return super().__contains__(self._key(name))

    def get(self, name: str, default: Any = None, /) -> Any:
        return super().get(self._key(name), default)

    def pop(self, name: str, default: Any = _NO_DEFAULT, /) -> Any:
        key = self._key(name)
        return super().pop(key) if default is _NO_DEFAULT else super().pop(key, default)


class FineDatetime(datetime):
    """One that was read with nanoseconds, which it gives back if it is written unchanged."""

    text = ""


class FineTime(time):
    """As FineDatetime."""

    text = ""


_FRACTION = re.compile(r"\.(\d+)")


def _clock(usual: Any, fine: Any) -> Reader:
    def read(text: str) -> Any:
        text = text.replace("Z", "+00:00")
        fraction = _FRACTION.search(text)
        micros = _FRACTION.sub(f".{fraction[1][:6]:0<6}", text) if fraction else text  # before 3.11, Python takes no other length
        if not fraction or len(fraction[1]) <= 6:
            return usual.fromisoformat(micros)
        value = fine.fromisoformat(micros)
        value.text = text
        return value

    return read


_timestamp, _time = _clock(datetime, FineDatetime), _clock(time, FineTime)

LEAVES: dict[str, Reader] = {
    "double": float, "float": float, "decimal": Decimal, "bytes": b64decode, "interval": b64decode, "uuid": UUID,
    "date": date.fromisoformat, "timestamp": _timestamp, "local_timestamp": _timestamp, "time": _time, "utc_time": _time,
}
"""The types that JSON does not give as they are."""


def _or_text(read: Reader) -> Reader:
    def lenient(value: Any) -> Any:
        try:
            return read(value)
        except ValueError:  # such as the year 10,000, which Python lacks
            return value

    return lenient


def or_none(read: Reader | None) -> Reader:
    return lambda value: value if value is None or read is None else read(value)


def reader_of(field: Field) -> Reader | None:
    """Return the reader for a column of a file's schema, or None if it needs none. It does not take null."""
    kind, parts = field.get("type", "").partition("(")[0], field.get("of", [])
    if kind == "struct":
        return struct_reader(parts)
    if kind == "list" and (element := reader_of(parts[0])):
        return lambda values: [None if value is None else element(value) for value in values]
    if kind == "map":
        key, member = int if "int" in parts[0]["type"].removesuffix("interval") else str, or_none(reader_of(parts[1]))
        return lambda values: {key(name): member(value) for name, value in values.items()}
    return _or_text(LEAVES[kind]) if kind in LEAVES else None


def struct_reader(fields: list[Field]) -> Reader:
    readers = [(field.get("name", ""), read) for field in fields if (read := reader_of(field))]

    def read_all(values: dict[str, Any]) -> dict[str, Any]:
        for name, read in readers:
            if (value := values.get(name)) is not None:
                values[name] = read(value)
        return values

    return read_all

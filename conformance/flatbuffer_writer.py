"""Writes FlatBuffers from dictionaries, by a schema of ours. A runtime that reads the result vouches for the schema."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np

Fields = Mapping[str, Any]
SCALARS = {
    "bool": "bool",
    "byte": "int8",
    "ubyte": "uint8",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "long": "int64",
    "float": "float32",
}


@dataclass
class Enum:
    scalar: str
    values: dict[str, int]


class Schema:
    """A union is given as (member, fields), and an enum by name. A field that is None is left out."""

    def __init__(self, file: Path) -> None:
        text = re.sub("//.*", "", file.read_text())
        self.enums: dict[str, Enum] = {}
        for name, scalar, body in re.findall(r"enum (\w+) : (\w+) \{(.*?)\}", text, re.DOTALL):
            values: dict[str, int] = {}
            for member, number in re.findall(r"(\w+)(?: = (\d+))?", body):
                values[member] = int(number) if number else max(values.values(), default=-1) + 1
            self.enums[name] = Enum(scalar, values)
        self.unions = {
            name: {
                member: (table or member, int(tag))
                for member, table, tag in re.findall(r"(\w+)(?:: (\w+))? = (\d+)", body)
            }
            for name, body in re.findall(r"union (\w+) \{(.*?)\}", text, re.DOTALL)
        }
        self.tables: dict[str, dict[str, tuple[int, str]]] = {}
        for name, body in re.findall(r"table (\w+) \{(.*?)\}", text, re.DOTALL):
            self.tables[name], slot = {}, -1
            for field, kind in re.findall(r"(\w+): ([\w\[\]]+)", body):
                # A union's tag takes the slot before it.
                slot += 2 if kind in self.unions else 1
                self.tables[name][field] = slot, kind

    def write(self, root: str, fields: Fields) -> bytes:
        builder = flatbuffers.Builder()
        builder.ForceDefaults(True)
        builder.Finish(self._table(builder, root, fields))
        return bytes(builder.Output())

    def _table(self, builder: Any, name: str, fields: Fields) -> int:
        slots = []
        for field, value in fields.items():
            slot, kind = self.tables[name][field]
            if value is None:
                continue
            if kind in self.unions:
                table, tag = self.unions[kind][value[0]]
                slots += [("Uint8", slot - 1, tag), ("UOffsetTRelative", slot, self._table(builder, table, value[1]))]
            elif kind in self.enums:
                slots.append((SCALARS[self.enums[kind].scalar].title(), slot, self.enums[kind].values[value]))
            elif kind in SCALARS:
                slots.append((SCALARS[kind].title(), slot, np.array(value, SCALARS[kind]).item()))
            else:
                slots.append(("UOffsetTRelative", slot, self._offset(builder, kind, value)))
        builder.StartObject(max((slot + 1 for _, slot, _ in slots), default=0))
        for kind, slot, value in slots:
            getattr(builder, f"Prepend{kind}Slot")(slot, value, 0)
        return int(builder.EndObject())

    def _offset(self, builder: Any, kind: str, value: Any) -> int:
        if kind == "string":
            return int(builder.CreateString(value))
        if not kind.startswith("["):
            return self._table(builder, kind, value)
        if kind[1:-1] in SCALARS:
            return int(builder.CreateNumpyVector(np.asarray(value, SCALARS[kind[1:-1]]).ravel()))
        items = [self._offset(builder, kind[1:-1], item) for item in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return int(builder.EndVector())

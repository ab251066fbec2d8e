"""Writes reference cases for cases.mjs to read: a manifest, and a raw file for each array."""

import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

Case = Mapping[str, object]


def write_cases(cases: Iterable[Case]) -> None:
    """Writes into the folder that is named on the command line.

    A case has a "name". Its other values are JSON, with NumPy arrays and bytes at any depth.
    """
    folder = Path(sys.argv[1])
    files: dict[bytes, str] = {}

    def encode(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        array = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value
        if not isinstance(array, np.ndarray):
            raise TypeError(f"a case cannot hold a {type(value).__name__}")
        content = array.tobytes()
        if content not in files:
            files[content] = f"{len(files)}.bin"
            (folder / files[content]).write_bytes(content)
        return {"arrayFile": files[content], "dtype": array.dtype.name, "shape": array.shape}

    (folder / "manifest.json").write_text(json.dumps(list(cases), default=encode))

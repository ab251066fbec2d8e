"""Every operator that Ocellus lists for .mnn files, with random shapes and options, against MNN."""

from collections.abc import Iterator
from importlib import import_module

from cases import Case, write_cases
from mnn_cases import RECIPES

MODULES = ["math", "tensors", "neural", "detection", "integers", "control", "transformers"]
DRAWS = 6


def cases() -> Iterator[Case]:
    for module in MODULES:
        import_module(f"mnn_{module}")
    covered: set[str] = set()
    for recipe in RECIPES:
        for draw in range(DRAWS):
            for number, made in enumerate(recipe()):
                yield {"name": f"{recipe.__name__} {number} ({', '.join(made.operators)}), draw {draw}"} | made.case()
                covered.update(made.operators)
    yield {"name": "every operator has a case", "covered": sorted(covered)}


if __name__ == "__main__":
    write_cases(cases())

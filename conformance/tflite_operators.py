"""Every operator that Ocellus lists for .tflite files, in each of its forms, with random shapes and options."""

from collections.abc import Iterator

import tflite_control
import tflite_detection
import tflite_indexing
import tflite_math
import tflite_mediapipe
import tflite_neural
import tflite_recurrent
import tflite_stablehlo
import tflite_tensors
import tflite_weights
from cases import Case, write_cases
from tflite_cases import Recipe, Row, Single
from tflite_random import Draw, Form

ROWS: list[Row] = [
    *tflite_math.ROWS,
    *tflite_tensors.ROWS,
    *tflite_indexing.ROWS,
    *tflite_neural.ROWS,
    *tflite_weights.ROWS,
    *tflite_recurrent.ROWS,
    *tflite_control.ROWS,
    *tflite_detection.ROWS,
    *tflite_stablehlo.ROWS,
    *tflite_mediapipe.ROWS,
]
# The first form of a row gets more of them.
DRAWS, MORE_DRAWS = 4, 12


def make_case(title: str, form: str, recipe: Recipe, number: int) -> dict[str, object]:
    name = f"{title} in {form}, draw {number}"
    draw = Draw(name, Form(form))
    try:
        made = recipe(draw)
        return {"name": name} | (made.case(title.split()[0], draw) if isinstance(made, Single) else made)
    except Exception as error:
        error.add_note(f"while making the case '{name}'")
        raise


def cases() -> Iterator[Case]:
    covered: set[str] = set()
    for title, forms, recipe in ROWS:
        for position, form in enumerate(forms.split()):
            for number in range(DRAWS if position else MORE_DRAWS):
                yield make_case(title, form, recipe, number)
        covered.add(title.split()[0])
    yield {"name": "every operator has a case", "covered": sorted(covered)}


if __name__ == "__main__":
    write_cases(cases())

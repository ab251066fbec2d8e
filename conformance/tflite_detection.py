"""Non-maximum suppression."""

import numpy as np
from flatbuffers import flexbuffers

from tflite_cases import Row, Single, case_of, feeds_of, named
from tflite_model import Custom, Operand, result
from tflite_random import Draw, quantize, steps_for

DETECTOR = "TFLite_Detection_PostProcess"


def suppression(draw: Draw, soft: bool) -> Single:
    count = draw.integer(1, 40)
    corner = draw.floats([count, 2], 0, 1)
    boxes = np.concatenate([corner, corner + draw.floats([count, 2], 0.3, 1)], 1)
    numbers = [draw.number(0.1, 0.7), draw.number(0, 0.6), *[draw.choice([0, 0.3, 0.8])] * soft]
    inputs = [Operand(boxes), draw.tensor([count], 0, 1), draw.parameter(draw.integer(1, 30))]
    outputs = [result("int32"), *[result("float32")] * soft, result("int32")]
    return Single(inputs + [draw.parameter(number, "float32") for number in numbers], outputs=outputs)


def detector(draw: Draw, regular: bool) -> dict[str, object]:
    count, classes, limit, per_box = draw.integer(1, 60), draw.integer(1, 5), draw.integer(1, 20), draw.integer(1, 3)
    # Which of several equal scores comes first is not defined.
    per_box = 1 if draw.form.quantized else per_box
    options: dict[str, object] = {
        "max_detections": limit,
        "max_classes_per_detection": per_box,
        "num_classes": classes,
        "nms_score_threshold": draw.number(0, 0.8),
        "nms_iou_threshold": draw.number(0.1, 0.7),
        **{f"{axis}_scale": draw.number(5, 10) for axis in "yxhw"},
    }
    if regular:
        options |= {"use_regular_nms": True} | ({"detections_per_class": draw.integer(1, 6)} if draw.flag() else {})
    anchors = Operand(np.concatenate([draw.floats([count, 2], 0, 1), draw.floats([count, 2], 0.3, 1)], 1), "constant")
    if draw.form.quantized:
        steps = steps_for(0, 1, "uint8")
        anchors = Operand(quantize(anchors.data, steps, "uint8"), "constant", steps)
    inputs = [
        draw.tensor([1, count, draw.choice([4, 6])]),
        draw.tensor([1, count, classes + draw.flag()], 0, 1),
        anchors,
    ]
    single = Single(inputs, Custom(bytes(flexbuffers.Dumps(options))), [result("float32")] * 4)

    # LiteRT leaves whatever was in memory in the rows that it does not fill.
    [[*columns, found]] = single.run(DETECTOR)
    row = np.arange(limit * per_box)
    filled = row < found if regular else (row // per_box < found) & (row % per_box < classes)
    for column in columns:
        column[0, ~filled] = 0
    model = single.model(DETECTOR)
    return case_of(model, feeds_of(model), [named(model, [*columns, found])])


ROWS: list[Row] = [
    ("NON_MAX_SUPPRESSION_V4", "float32", lambda draw: suppression(draw, False)),
    ("NON_MAX_SUPPRESSION_V5", "float32", lambda draw: suppression(draw, True)),
    (f"{DETECTOR} by best class", "float32 quint8", lambda draw: detector(draw, False)),
    (f"{DETECTOR} class by class", "float32 quint8", lambda draw: detector(draw, True)),
]

"""yolo_pipeline.py MODEL INPUT: the leanest pipeline we could write around an ultralytics model in OpenVINO int8.

Frames are decoded on threads of their own, JPEGs at a reduced size, and inferred several at a time. It prints one JSON
line a frame: contours for a segmenter, boxes for a detector. It fits no rows.
"""

import offline  # noqa: F401
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import openvino
from engines import quantised
from openvino.preprocess import ColorFormat, PrePostProcessor

LODGED = 2
path, source = sys.argv[1:]
core = openvino.Core()
core.set_property({"CACHE_DIR": "openvino-cache"})
model = core.read_model(quantised(path))
_, _, height, width = model.input().shape
steps = PrePostProcessor(model)
steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC")).set_color_format(ColorFormat.BGR)
steps.input().model().set_layout(openvino.Layout("NCHW"))
steps.input().preprocess().convert_element_type(openvino.Type.f32).convert_color(ColorFormat.RGB).scale(255)
queue = openvino.AsyncInferQueue(core.compile_model(steps.build(), "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"}))


def report(request, index):
    output = request.get_output_tensor(0).data[0]
    if "sem" in path:
        lodged = ((output if output.ndim == 2 else output.argmax(0)) == LODGED).astype(np.uint8)
        found = [cv2.contourArea(each) for each in cv2.findContours(lodged, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]]
    else:
        found = output[output[:, 4] > 0.25].tolist()
    print(json.dumps({"frame": index, "found": found}))


def frames():
    if not Path(source).is_dir():
        capture = cv2.VideoCapture(source)
        while (frame := capture.read()[1]) is not None:
            yield frame
        return
    files = [str(file) for file in sorted(Path(source).iterdir())]
    spare = cv2.imread(files[0], cv2.IMREAD_REDUCED_COLOR_8).shape[1] * 8 / width
    flag = next((getattr(cv2, f"IMREAD_REDUCED_COLOR_{n}") for n in (8, 4, 2) if spare >= n), cv2.IMREAD_COLOR)
    yield from ThreadPoolExecutor(2).map(lambda file: cv2.imread(file, flag), files)


queue.set_callback(report)
for index, frame in enumerate(frames()):
    queue.start_async({0: cv2.resize(frame, (width, height))[None]}, index)
queue.wait_all()

"""The paper's pipeline: OpenCV decoding, a letterbox to 512, ONNX Runtime, argmax, the mask at full size, contours.

paper_pipeline.py MODEL INPUT [THREADS]. INPUT is a video or a folder of photos. Prints one JSON line a frame.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

SIDE = 512
LODGED = 2


def frames(path):
    if Path(path).is_dir():
        yield from (cv2.imread(str(file)) for file in sorted(Path(path).iterdir()))
        return
    capture = cv2.VideoCapture(path)
    while (frame := capture.read()[1]) is not None:
        yield frame


def segment(session, frame):
    height, width = frame.shape[:2]
    scale = SIDE / max(width, height)
    across, down = round(width * scale), round(height * scale)
    left, top = (SIDE - across) // 2, (SIDE - down) // 2
    boxed = np.full((SIDE, SIDE, 3), 128, np.uint8)
    boxed[top : top + down, left : left + across] = cv2.resize(frame, (across, down))
    [logits] = session.run(None, {"image": cv2.dnn.blobFromImage(boxed, 1 / 255, swapRB=True)})
    labels = logits[0, :, top : top + down, left : left + across].argmax(0).astype(np.uint8)
    return cv2.resize(labels, (width, height), interpolation=cv2.INTER_NEAREST)


def main(model, path, threads="0"):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = int(threads)
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    for index, frame in enumerate(frames(path)):
        lodged = cv2.compare(segment(session, frame), LODGED, cv2.CMP_EQ)
        contours, _ = cv2.findContours(lodged, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        areas = [cv2.contourArea(contour) for contour in contours]
        print(json.dumps({"frame": index, "lodged": cv2.countNonZero(lodged) / lodged.size, "areas": areas}))


main(*sys.argv[1:])

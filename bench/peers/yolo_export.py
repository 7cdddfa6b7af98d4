"""yolo_export.py NAME HEIGHT WIDTH OUT: ultralytics' own ONNX export, with random weights, and int8 beside it."""

import offline  # noqa: F401
import shutil
import sys

import torch
from engines import quantised
from ultralytics import YOLO
from ultralytics.nn.tasks import yaml_model_load

name, height, width, out = sys.argv[1:]
yolo = YOLO(f"{name}.yaml")
yolo.model = type(yolo.model)(yaml_model_load(f"{name}.yaml"), nc=4 if "sem" in name else 2, verbose=False)
yolo.model.args, yolo.model.task = {**yolo.overrides, "imgsz": 640, "data": None}, yolo.task
# With their starting statistics, deep layers would give out nothing but denormal numbers.
with torch.no_grad():
    for layer in yolo.model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    yolo.model.train()(torch.rand(2, 3, 256, 256))
shutil.move(yolo.export(format="onnx", imgsz=(int(height), int(width))), out)
quantised(out)

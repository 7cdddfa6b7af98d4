"""yolo_train.py NAME DATA.yaml EPOCHS trains from random weights, and prints [seconds, mAP50] for each epoch as JSON."""

import offline  # noqa: F401
import json
import os
import sys
import time

import torch
from ultralytics import YOLO

name, data, epochs = sys.argv[1:]
start, curve = time.time(), []
yolo = YOLO(f"{name}.yaml")
yolo.add_callback("on_train_start", lambda _: torch.set_num_threads(os.cpu_count()))
yolo.add_callback("on_fit_epoch_end", lambda run: curve.append([time.time() - start, run.metrics["metrics/mAP50(B)"]]))
# Its default of 64 pictures for each update would leave 50 photos with one update an epoch.
settings = dict(batch=4, nbs=4, cache="ram", amp=False, plots=False, pretrained=False, device="cpu", close_mosaic=5)
yolo.train(data=data, epochs=int(epochs), project=os.path.abspath("yolo-runs"), name=name, exist_ok=True, **settings)
print(json.dumps(curve))

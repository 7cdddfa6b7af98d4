"""Import this first: it keeps ultralytics, OpenVINO and NNCF from sending telemetry or downloading anything."""

import os
import sys
from pathlib import Path

config = Path("ultralytics-config").resolve()
(config / "Ultralytics").mkdir(parents=True, exist_ok=True)
# Training fetches this font if it is absent, even with plots off.
(config / "Ultralytics" / "Arial.ttf").touch()
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=str(config))
sys.modules["openvino_telemetry"] = None

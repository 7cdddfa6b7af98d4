"""Prints pycocotools' mAP50 and mAP50-95, with no detection cap, and the seconds that scoring took."""

import contextlib
import json
import sys
import time

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

with contextlib.redirect_stdout(sys.stderr):
    truth = COCO(sys.argv[1])
    results = truth.loadRes(sys.argv[2])
    start = time.perf_counter()
    scoring = COCOeval(truth, results, "bbox")
    scoring.params.maxDets = [10**6]
    scoring.params.areaRng, scoring.params.areaRngLbl = [[0, 1e10]], ["all"]
    scoring.evaluate()
    scoring.accumulate()
    seconds = time.perf_counter() - start

precision = scoring.eval["precision"]
at50 = precision[0]
print(json.dumps({"map50": at50[at50 > -1].mean(), "map50to95": precision[precision > -1].mean(), "seconds": seconds}))

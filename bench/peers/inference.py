"""inference.py MODEL ENGINE prints the median milliseconds. ENGINE is onnxruntime, openvino-fp32 or openvino-int8."""

import sys
import timeit

import numpy as np
from engines import onnx_runtime, open_vino

path, engine = sys.argv[1:]
run, shape = onnx_runtime(path) if engine == "onnxruntime" else open_vino(path, engine.split("-")[1])
x = np.random.rand(*shape).astype(np.float32)
print(1000 * np.median(timeit.repeat(lambda: run(x), number=1, repeat=35)[4:]))

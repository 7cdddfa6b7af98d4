"""An ONNX file on each of the peer runtimes, at its best settings for a processor."""

import offline  # noqa: F401
import os
from pathlib import Path

import numpy as np


def onnx_runtime(path):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = os.cpu_count()
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    [given] = session.get_inputs()
    return lambda x: session.run(None, {given.name: x}), given.shape


def quantised(path):
    """The file in int8, by NNCF. It is calibrated on noise: it is timed, never scored."""
    import openvino

    saved = Path(path).with_suffix(".int8.xml")
    if not saved.exists():
        import nncf

        model = openvino.Core().read_model(path)
        noise = [np.random.rand(*model.input().shape).astype(np.float32) for _ in range(2)]
        openvino.save_model(nncf.quantize(model, nncf.Dataset(noise), subset_size=2, fast_bias_correction=True), saved)
    return saved


def open_vino(path, precision):
    import openvino

    settings = {"PERFORMANCE_HINT": "LATENCY"} | ({"INFERENCE_PRECISION_HINT": "f32"} if precision == "fp32" else {})
    model = openvino.Core().compile_model(quantised(path) if precision == "int8" else path, "CPU", settings)
    request = model.create_infer_request()
    return lambda x: request.infer(x, share_inputs=True, share_outputs=True), list(model.input().shape)

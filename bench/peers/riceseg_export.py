"""Writes PyTorch's stock ONNX export of the paper's network, at 512 x 512."""

import sys

import torch
from riceseg import RiceSeg

torch.manual_seed(11)
torch.onnx.export(
    RiceSeg().eval(), torch.zeros(1, 3, 512, 512), sys.argv[1], input_names=["image"], opset_version=17, dynamo=False
)

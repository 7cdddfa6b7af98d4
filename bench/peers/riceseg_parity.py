"""Runs the PyTorch network on the weights and batch in one safetensors file, and writes its results to another."""

import sys

import torch
from riceseg import RiceSeg, loss_of, standardise
from safetensors.torch import load_file, save_file

given = load_file(sys.argv[1])
image, labels, class_weights = (given.pop(name).double() for name in ("image", "labels", "classWeights"))
# In double precision, so that the difference measured is our error alone.
model = RiceSeg(len(class_weights)).double()
model.load_state_dict(given)

results = {"inference": model.eval()(standardise(image))}
results["logits"] = model.train()(standardise(image))
results["loss"] = loss_of(results["logits"], labels.long(), class_weights)
results["loss"].backward()
results |= {name: parameter.grad for name, parameter in model.named_parameters()}
save_file({name: value.detach().float().contiguous() for name, value in results.items()}, sys.argv[2])

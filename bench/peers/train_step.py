"""train_step.py ARCHITECTURE BATCH SIDE DEVICE prints the median milliseconds of an Adam step: default, then channels-last.

The batch is ready in memory, and YOLO's loss is a mean square, both of which favour PyTorch.
"""

import os
import sys
import timeit
from statistics import median

import torch
from papers import DeepLab, YoloAc
from riceseg import RiceSeg, loss_of

architecture, batch, side = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
device = sys.argv[4]
labels = torch.randint(3, (batch, side, side), device=device)
for layout in (torch.contiguous_format, torch.channels_last):
    network = {"starnet-riceseg": RiceSeg, "deeplab-biff-gam": DeepLab, "yolov5-ac": YoloAc}[architecture]
    model = network().to(device, memory_format=layout).train()
    image = torch.randn(batch, 3, side, side).to(device, memory_format=layout)
    optimiser = torch.optim.Adam(model.parameters())
    torch.set_num_threads(os.cpu_count())

    def step():
        optimiser.zero_grad()
        output = model(image)
        loss = output.square().mean() if network is YoloAc else loss_of(output, labels, torch.ones(3, device=device))
        loss.backward()
        optimiser.step()
        loss.item()

    print(1000 * median(timeit.repeat(step, number=1, repeat=3 if device == "cpu" else 12)[1:]))

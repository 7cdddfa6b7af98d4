"""StarNet-RiceSeg in PyTorch, on timm's own StarNet-S4, under the parameter names that Paddyscope uses."""

from collections import OrderedDict

import timm
import torch
import torch.nn.functional as F
from torch import nn


def conv3(inputs, outputs):
    return nn.Sequential(
        OrderedDict(conv=nn.Conv2d(inputs, outputs, 3, padding=1), bn=nn.BatchNorm2d(outputs), act=nn.ReLU6())
    )


def up(x, factor):
    return F.interpolate(x, scale_factor=factor, mode="bilinear")


class Rsa(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, x):
        return x * self.conv(torch.cat([x.mean(1, keepdim=True), x.amax(1, keepdim=True)], 1)).sigmoid()


class RiceSeg(nn.Module):
    def __init__(self, classes=3):
        super().__init__()
        star = timm.create_model("starnet_s4")
        self.backbone = nn.ModuleDict({"stem": star.stem, "stages": star.stages})
        self.attention3, self.attention4 = Rsa(), Rsa()
        self.decoder = nn.ModuleList(nn.Sequential(conv3(3 * w, w), conv3(w, w)) for w in (128, 64, 32))
        self.head = conv3(32, 24)
        self.classifier = nn.Conv2d(24, classes, 1)

    def forward(self, image):
        x, stages = self.backbone["stem"](image), []
        for stage in self.backbone["stages"]:
            x = stage(x)
            stages.append(x)
        x = self.attention4(x)
        for block, skip in zip(self.decoder, [self.attention3(stages[2]), stages[1], stages[0]]):
            x = block(torch.cat([up(x, 2), skip], 1))
        return self.classifier(self.head(up(x, 4)))


def standardise(rgb):
    mean, sigma = (rgb.new_tensor(v).view(1, 3, 1, 1) for v in ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
    return (rgb - mean) / sigma


def loss_of(logits, labels, class_weights):
    """Weighted cross-entropy plus Dice. 255 is ignored."""
    known = (labels != 255).unsqueeze(1)
    truth = F.one_hot(labels * known[:, 0], logits.shape[1]).permute(0, 3, 1, 2) * known
    scores = logits.softmax(1) * known
    dice = (2 * (scores * truth).sum((0, 2, 3)) + 1) / ((scores + truth).sum((0, 2, 3)) + 1)
    return F.cross_entropy(logits, labels, class_weights, ignore_index=255) + 1 - dice.mean()

"""DeepLabV3+ with BIFF and GAM, and YOLOv5-AC, in PyTorch, to time a training step against."""

import offline  # noqa: F401
import timm
import torch
from riceseg import Rsa, up
from torch import nn


def unit(inputs, outputs, kernel=1, dilation=1):
    conv = nn.Conv2d(inputs, outputs, kernel, padding=dilation * (kernel // 2), dilation=dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(True))


def bottleneck(channels, ratio):
    return nn.Sequential(nn.Conv2d(channels, channels // ratio, 1), nn.ReLU(True), nn.Conv2d(channels // ratio, channels, 1))


class Gam(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.channel = bottleneck(channels, 4)
        self.spatial = nn.Sequential(unit(channels, channels // 4, 7), *unit(channels // 4, channels, 7)[:2])

    def forward(self, x):
        x = x * self.channel(x).sigmoid()
        return x * self.spatial(x).sigmoid()


class Aspp(nn.Module):
    def __init__(self, inputs, width, outputs, attention=nn.Identity):
        super().__init__()
        self.branches = nn.ModuleList(unit(inputs, width, 3 if rate > 1 else 1, rate) for rate in (1, 6, 12, 18))
        self.pooled = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(inputs, width, 1), nn.ReLU(True))
        self.attention = nn.ModuleList(attention(width) for _ in range(5))
        self.project = unit(5 * width, outputs)

    def forward(self, x):
        parts = [branch(x) for branch in self.branches]
        parts.append(self.pooled(x).expand_as(parts[0]))
        return self.project(torch.cat([attend(part) for attend, part in zip(self.attention, parts)], 1))


class DeepLab(nn.Module):
    def __init__(self, classes=3):
        super().__init__()
        self.backbone = timm.create_model("resnet50", features_only=True, output_stride=16, out_indices=(1, 2, 3, 4))
        self.aspp = Aspp(2048, 256, 256, Gam)
        self.third, self.second, self.first = unit(1024, 256, 3), unit(512, 256, 3), unit(256, 48)
        self.head = nn.Sequential(unit(304, 256, 3), unit(256, 256, 3), nn.Conv2d(256, classes, 1))

    def forward(self, image):
        first, second, third, fourth = self.backbone(image)
        deep = up(self.second(second) + up(self.third(third) + self.aspp(fourth), 2), 2)
        return up(self.head(torch.cat([deep, self.first(first)], 1)), 4)


class Cbam(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.channel, self.spatial = bottleneck(channels, 16), Rsa()

    def forward(self, x):
        return self.spatial(x * (self.channel(x.mean((2, 3), True)) + self.channel(x.amax((2, 3), True))).sigmoid())


class YoloAc(nn.Module):
    """Ultralytics' own YOLOv5s backbone and neck, with the two additions and YOLOv5's 1 x 1 heads."""

    def __init__(self, classes=3):
        from ultralytics.nn.tasks import DetectionModel

        super().__init__()
        self.layers = DetectionModel("yolov5s.yaml", verbose=False).model[:-1]
        self.added = nn.ModuleDict({"0": Aspp(32, 64, 32), "9": Cbam(512)})
        self.heads = nn.ModuleList(nn.Conv2d(width, 3 * (5 + classes), 1) for width in (128, 256, 512))

    def forward(self, x):
        seen = []
        for index, layer in enumerate(self.layers):
            x = layer(x if layer.f == -1 else [seen[at] for at in layer.f])
            x = self.added[str(index)](x) if str(index) in self.added else x
            seen.append(x)
        return torch.cat([head(seen[at]).flatten(1) for head, at in zip(self.heads, (17, 20, 23))], 1)

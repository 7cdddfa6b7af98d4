import { z } from "zod";
import { relu6 } from "../graph/activations.ts";
import { concat } from "../graph/layout.ts";
import { upsample } from "../graph/resampling.ts";
import type { Scope } from "../graph/scope.ts";
import type { Tensor } from "../graph/tensor.ts";
import { cbam, spatialAttention, squeezeExcite } from "./attention.ts";
import { channelsOf, convBn, predict } from "./layers.ts";
import { mobileNet } from "./mobilenet.ts";
import type { Architecture } from "./network.ts";
import { resNet } from "./resnet.ts";
import { starNet } from "./starnet.ts";

const ATTENTION = { rsa: spatialAttention, se: squeezeExcite, cbam, none: (_: Scope, x: Tensor) => x };

const BACKBONES = {
  starnet: starNet,
  resnet18: (scope: Scope, image: Tensor) => resNet(scope, image, "resnet18"),
  mobilenetv3: mobileNet,
};

const options = z.strictObject({
  attention: z.enum(["rsa", "se", "cbam", "none"]).default("rsa"),
  backbone: z.enum(["starnet", "resnet18", "mobilenetv3"]).default("starnet"),
  dropPath: z.number().min(0).max(0.9).default(0),
});

const conv3 = (scope: Scope, x: Tensor, channels: number) =>
  relu6(convBn(scope, x, { channels, kernel: 3, bias: true }));

export const starnetRiceSeg: Architecture<z.infer<typeof options>> = {
  task: "segment",
  summary: "StarNet-RiceSeg, as published",
  options,
  build(scope, image, classes, { attention, backbone, dropPath }) {
    const stages = BACKBONES[backbone](scope.at("backbone"), image, dropPath);
    const [third, features] = [2, 3].map((i) => ATTENTION[attention](scope.at(`attention${i + 1}`), stages[i]));
    const decoded = [third, stages[1], stages[0]].reduce((deep, skip, i) => {
      const joined = conv3(scope.at("decoder", i, 0), concat([upsample(deep, 2), skip], 1), channelsOf(skip));
      return conv3(scope.at("decoder", i, 1), joined, channelsOf(skip));
    }, features);
    const head = conv3(scope.at("head"), upsample(decoded, 4), 24);
    return { task: "segment", features, logits: predict(scope.at("classifier"), head, classes) };
  },
};

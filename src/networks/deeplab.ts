import { z } from "zod";
import { relu } from "../graph/activations.ts";
import { add } from "../graph/arithmetic.ts";
import { concat } from "../graph/layout.ts";
import { upsample } from "../graph/resampling.ts";
import type { Scope } from "../graph/scope.ts";
import type { Tensor } from "../graph/tensor.ts";
import { aspp } from "./aspp.ts";
import { gam } from "./attention.ts";
import { convBn, predict } from "./layers.ts";
import type { Architecture } from "./network.ts";
import { resNet } from "./resnet.ts";

const WIDTH = 256;

const options = z.strictObject({
  backbone: z.enum(["resnet50", "resnet18"]).default("resnet50"),
  biff: z.boolean().default(true),
  gam: z.boolean().default(true),
});

const conv3 = (scope: Scope, x: Tensor) => relu(convBn(scope, x, { channels: WIDTH, kernel: 3 }));

/** up2(conv3×3(backbone)) + up2(deep). Upsampling is linear, so it is done once, on the sum. */
const biff = (scope: Scope, backbone: Tensor, deep: Tensor) => upsample(add(conv3(scope, backbone), deep), 2);

export const deeplabBiffGam: Architecture<z.infer<typeof options>> = {
  task: "segment",
  summary: "DeepLabV3+ with BIFF and GAM, as published",
  options,
  build(scope, image, classes, switches) {
    const [first, second, third, fourth] = resNet(scope.at("backbone"), image, switches.backbone, true);
    const attend = switches.gam ? gam : undefined;
    const features = aspp(scope.at("aspp"), fourth, { width: WIDTH, channels: WIDTH, attend });
    const deep = switches.biff
      ? biff(scope.at("biff2"), second, biff(scope.at("biff3"), third, features))
      : upsample(features, 4);
    const joined = concat([deep, relu(convBn(scope.at("shallow"), first, { channels: 48 }))], 1);
    const decoded = conv3(scope.at("decoder", 1), conv3(scope.at("decoder", 0), joined));
    const logits = predict(scope.at("classifier"), decoded, classes);
    return { task: "segment", features, logits: upsample(logits, 4) };
  },
};

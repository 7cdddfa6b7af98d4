import { relu } from "../graph/activations.ts";
import { add } from "../graph/arithmetic.ts";
import type { Scope } from "../graph/scope.ts";
import type { Tensor } from "../graph/tensor.ts";
import { channelsOf, convBn } from "./layers.ts";

/** The kernels of the two depthwise convolutions, 0 for none, and how much wider the block is inside. */
type Block = [start: number, middle: number, expansion: number];

// biome-ignore format: one stage a line
const STAGES: { channels: number; blocks: Block[] }[] = [
  { channels: 96, blocks: [[5, 5, 3], [0, 3, 2], [0, 3, 2], [0, 3, 2], [0, 3, 2], [3, 0, 4]] },
  { channels: 128, blocks: [[3, 3, 6], [5, 5, 4], [0, 5, 4], [0, 5, 3], [0, 3, 4], [0, 3, 4]] },
];

function universalBottleneck(scope: Scope, x: Tensor, block: Block, channels: number, stride: number): Tensor {
  const [start, middle, expansion] = block;
  let y = start ? convBn(scope.at("dw_start"), x, { kernel: start, depthwise: true }) : x;
  y = relu(convBn(scope.at("pw_exp"), y, { channels: expansion * channelsOf(x) }));
  if (middle) y = relu(convBn(scope.at("dw_mid"), y, { kernel: middle, stride, depthwise: true }));
  y = convBn(scope.at("pw_proj"), y, { channels });
  return stride === 1 ? add(x, y) : y;
}

/** MobileNetV4-Conv-Small under timm's names, at strides 2, 4, 8, 16 and 32, without its last widening. */
export function mobileNetV4(scope: Scope, image: Tensor): Tensor[] {
  const names = ["conv", "bn1"];
  let x = relu(convBn(scope, image, { channels: 32, kernel: 3, stride: 2 }, ["conv_stem", "bn1"]));
  const features = [x];
  for (const [stage, [wide, channels]] of [
    [32, 32],
    [96, 64],
  ].entries()) {
    x = relu(convBn(scope.at("blocks", stage, 0), x, { channels: wide, kernel: 3, stride: 2 }, names));
    x = relu(convBn(scope.at("blocks", stage, 1), x, { channels }, names));
    features.push(x);
  }
  for (const [stage, { channels, blocks }] of STAGES.entries()) {
    for (const [i, block] of blocks.entries())
      x = universalBottleneck(scope.at("blocks", stage + 2, i), x, block, channels, i ? 1 : 2);
    features.push(x);
  }
  return features;
}

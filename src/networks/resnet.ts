import { relu } from "../graph/activations.ts";
import { add } from "../graph/arithmetic.ts";
import { maxPool } from "../graph/resampling.ts";
import type { Scope } from "../graph/scope.ts";
import type { Tensor } from "../graph/tensor.ts";
import { type ConvOptions, channelsOf, convBn } from "./layers.ts";

interface Stage {
  channels: number;
  stride: number;
  dilation: number;
}

const basic = ({ channels, stride, dilation }: Stage): ConvOptions[] => [
  { channels, kernel: 3, stride, dilation },
  { channels, kernel: 3, dilation, gain: 0 },
];

const bottleneck = ({ channels, stride, dilation }: Stage): ConvOptions[] => [
  { channels },
  { channels, kernel: 3, stride, dilation },
  { channels: 4 * channels, gain: 0 },
];

const VARIANTS = {
  resnet18: { layers: basic, depths: [2, 2, 2, 2] },
  resnet50: { layers: bottleneck, depths: [3, 4, 6, 3] },
};

function residualBlock(scope: Scope, x: Tensor, layers: ConvOptions[], stride: number): Tensor {
  const branch = layers.reduce(
    (y, layer, i) => convBn(scope, i ? relu(y) : y, layer, [`conv${i + 1}`, `bn${i + 1}`]),
    x,
  );
  const channels = channelsOf(branch);
  const fits = stride === 1 && channels === channelsOf(x);
  return relu(add(branch, fits ? x : convBn(scope.at("downsample"), x, { channels, stride }, ["0", "1"])));
}

/** Under timm's names, at strides 4, 8, 16 and 32. With `dilated`, the last stage stays at 16. */
export function resNet(scope: Scope, image: Tensor, variant: keyof typeof VARIANTS, dilated = false): Tensor[] {
  const { layers, depths } = VARIANTS[variant];
  let x = maxPool(relu(convBn(scope, image, { channels: 64, kernel: 7, stride: 2 }, ["conv1", "bn1"])), 3, 2);
  return depths.map((depth, stage) => {
    const dilates = dilated && stage === 3;
    for (let i = 0; i < depth; i++) {
      const stride = i === 0 && stage > 0 && !dilates ? 2 : 1;
      const shape = { channels: 64 << stage, stride, dilation: dilates && i > 0 ? 2 : 1 };
      x = residualBlock(scope.at(`layer${stage + 1}`, i), x, layers(shape), stride);
    }
    return x;
  });
}

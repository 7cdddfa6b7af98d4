import { hardSigmoid, hardSwish, relu } from "../graph/activations.ts";
import { add, mean, mul } from "../graph/arithmetic.ts";
import type { Scope } from "../graph/scope.ts";
import type { Tensor } from "../graph/tensor.ts";
import { channelsOf, conv, convBn } from "./layers.ts";

/** `squeezed` is the width inside its squeeze-and-excite, or 0 for none. */
type Block = [kernel: number, wide: number, squeezed: number, channels: number];

// biome-ignore format: one stage a line
const STAGES: { stride: number; activation: (x: Tensor) => Tensor; blocks: Block[] }[] = [
  { stride: 2, activation: relu, blocks: [[3, 16, 8, 16]] },
  { stride: 2, activation: relu, blocks: [[3, 72, 0, 24], [3, 88, 0, 24]] },
  { stride: 2, activation: hardSwish, blocks: [[5, 96, 24, 40], [5, 240, 64, 40], [5, 240, 64, 40]] },
  { stride: 1, activation: hardSwish, blocks: [[5, 120, 32, 48], [5, 144, 40, 48]] },
  { stride: 2, activation: hardSwish, blocks: [[5, 288, 72, 96], [5, 576, 144, 96], [5, 576, 144, 96]] },
];

function excite(scope: Scope, x: Tensor, squeezed: number): Tensor {
  const narrow = relu(conv(scope.at("conv_reduce"), mean(x, [2, 3]), { channels: squeezed }));
  return mul(x, hardSigmoid(conv(scope.at("conv_expand"), narrow, { channels: channelsOf(x) })));
}

function invertedResidual(
  scope: Scope,
  x: Tensor,
  block: Block,
  stride: number,
  activation: (x: Tensor) => Tensor,
): Tensor {
  const [kernel, wide, squeezed, channels] = block;
  const widens = wide !== channelsOf(x);
  const widened = widens ? activation(convBn(scope, x, { channels: wide }, ["conv_pw", "bn1"])) : x;
  const mixed = activation(
    convBn(scope, widened, { kernel, stride, depthwise: true }, ["conv_dw", widens ? "bn2" : "bn1"]),
  );
  const gated = squeezed ? excite(scope.at("se"), mixed, squeezed) : mixed;
  const y = convBn(scope, gated, { channels }, widens ? ["conv_pwl", "bn3"] : ["conv_pw", "bn2"]);
  return stride === 1 && channels === channelsOf(x) ? add(x, y) : y;
}

/** MobileNetV3-Small under timm's names, at strides 4, 8, 16 and 32. */
export function mobileNet(scope: Scope, image: Tensor): Tensor[] {
  let x = hardSwish(convBn(scope, image, { channels: 16, kernel: 3, stride: 2 }, ["conv_stem", "bn1"]));
  const [first, second, , third] = STAGES.map(({ stride, activation, blocks }, stage) => {
    for (const [i, block] of blocks.entries())
      x = invertedResidual(scope.at("blocks", stage, i), x, block, i ? 1 : stride, activation);
    return x;
  });
  return [first, second, third, hardSwish(convBn(scope.at("blocks", 5, 0), x, { channels: 576 }, ["conv", "bn1"]))];
}

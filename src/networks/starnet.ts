import { relu6 } from "../graph/activations.ts";
import { add, mul } from "../graph/arithmetic.ts";
import type { Scope } from "../graph/scope.ts";
import type { Tensor } from "../graph/tensor.ts";
import { channelsOf, conv, convBn, dropPath } from "./layers.ts";

const DEPTHS = [3, 3, 12, 5];
const BLOCKS = DEPTHS.reduce((total, depth) => total + depth);

/** Star operation: ReLU6(f1 x) · f2 x, between two depthwise convolutions. */
function starBlock(scope: Scope, x: Tensor, dropRate: number): Tensor {
  const depthwise = { kernel: 7, depthwise: true, bias: true };
  const mixed = convBn(scope.at("dwconv"), x, depthwise);
  const wide = { channels: 4 * channelsOf(x) };
  const star = mul(relu6(conv(scope.at("f1", "conv"), mixed, wide)), conv(scope.at("f2", "conv"), mixed, wide));
  const narrow = convBn(scope.at("g"), star, { channels: channelsOf(x), bias: true });
  return add(x, dropPath(scope, conv(scope.at("dwconv2", "conv"), narrow, depthwise), dropRate));
}

/** StarNet-S4 under timm's names, at strides 4, 8, 16 and 32. DropPath rises to `dropRate` at the last block. */
export function starNet(scope: Scope, image: Tensor, dropRate: number): Tensor[] {
  const halve = { kernel: 3, stride: 2, bias: true };
  let x = relu6(convBn(scope.at("stem", 0), image, { ...halve, channels: 32 }));
  let block = 0;
  return DEPTHS.map((depth, stage) => {
    x = convBn(scope.at("stages", stage, 0), x, { ...halve, channels: 32 << stage });
    for (let i = 1; i <= depth; i++)
      x = starBlock(scope.at("stages", stage, i), x, (dropRate * block++) / (BLOCKS - 1));
    return x;
  });
}

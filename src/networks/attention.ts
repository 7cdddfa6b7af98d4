import { relu, sigmoid } from "../graph/activations.ts";
import { add, amax, mean, mul } from "../graph/arithmetic.ts";
import { concat, slice } from "../graph/layout.ts";
import type { Scope } from "../graph/scope.ts";
import type { Tensor } from "../graph/tensor.ts";
import { channelsOf, conv, convBn } from "./layers.ts";

const PLANE = [2, 3];

/** Two 1×1 convolutions through `ratio` times fewer channels. */
function bottleneck(scope: Scope, x: Tensor, ratio: number, bias: boolean): Tensor {
  const narrow = conv(scope.at("fc1"), x, { channels: Math.max(1, Math.floor(channelsOf(x) / ratio)), bias });
  return conv(scope.at("fc2"), relu(narrow), { channels: channelsOf(x), bias });
}

/** RSA, which is also CBAM's second half: x · σ(7×7 over the channel mean and maximum). */
export function spatialAttention(scope: Scope, x: Tensor): Tensor {
  const pooled = concat([mean(x, [1]), amax(x, [1])], 1);
  return mul(x, scope.tap(sigmoid(conv(scope.at("conv"), pooled, { channels: 1, kernel: 7, bias: false }))));
}

export function squeezeExcite(scope: Scope, x: Tensor): Tensor {
  return mul(x, sigmoid(bottleneck(scope, mean(x, PLANE), 16, false)));
}

export function cbam(scope: Scope, x: Tensor): Tensor {
  // The mean and the maximum go through the same layers, side by side.
  const both = bottleneck(scope.at("channel"), concat([mean(x, PLANE), amax(x, PLANE)], 3), 16, false);
  const gate = sigmoid(add(slice(both, 3, 0, 1), slice(both, 3, 1, 2)));
  return spatialAttention(scope.at("spatial"), mul(x, gate));
}

/** Global attention: a gate over channels at each pixel, then one over space, with no pooling. */
export function gam(scope: Scope, x: Tensor): Tensor {
  const gated = mul(x, sigmoid(bottleneck(scope.at("channel"), x, 4, true)));
  const narrow = relu(convBn(scope.at("spatial", 0), gated, { channels: channelsOf(x) / 4, kernel: 7 }));
  return mul(gated, scope.tap(sigmoid(convBn(scope.at("spatial", 1), narrow, { channels: channelsOf(x), kernel: 7 }))));
}

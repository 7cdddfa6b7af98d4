import { mul } from "../graph/arithmetic.ts";
import { conv2d } from "../graph/convolution.ts";
import { batchNormalise, normalise } from "../graph/normalisation.ts";
import type { Scope } from "../graph/scope.ts";
import type { Tensor } from "../graph/tensor.ts";

export interface ConvOptions {
  /** Default: as many as the input has. */
  channels?: number;
  kernel?: number;
  stride?: number;
  dilation?: number;
  depthwise?: boolean;
  bias?: boolean;
  /** The starting scale of the batch norm that follows. A residual branch that starts at 0 trains faster. */
  gain?: number;
}

export const channelsOf = (x: Tensor): number => x.shape[1];

/** Padded so that the output is the input's size divided by the stride. */
export function conv(scope: Scope, x: Tensor, options: ConvOptions = {}): Tensor {
  const { channels = channelsOf(x), kernel = 1, stride = 1, dilation = 1, depthwise = false } = options;
  const depth = depthwise ? 1 : channelsOf(x);
  // PyTorch's default.
  const bound = 1 / Math.sqrt(depth * kernel ** 2);
  const role = depthwise || channels === 1 ? "weight" : "matrix";
  const shape = [channels, depth, kernel, kernel];
  const weight = scope.parameter("weight", shape, role, (random) => random.uniform(-bound, bound));
  const bias = options.bias === false ? undefined : scope.parameter("bias", [channels], "offset", () => 0);
  return conv2d(x, weight, bias, { stride, dilation, depthwise, padding: dilation * Math.floor((kernel - 1) / 2) });
}

/** A network's last layer: a 1×1 convolution with one named channel for each thing predicted, starting at its prior. */
export function predict(scope: Scope, x: Tensor, rows: string[], prior: (channel: number) => number = () => 0): Tensor {
  const bound = 0.1 / Math.sqrt(channelsOf(x));
  const shape = [rows.length, channelsOf(x), 1, 1];
  const weight = scope.parameter("weight", shape, "weight", (random) => random.uniform(-bound, bound), rows);
  const bias = scope.parameter("bias", [rows.length], "offset", (_, channel) => prior(channel), rows);
  return conv2d(x, weight, bias, { stride: 1, dilation: 1, depthwise: false, padding: 0 });
}

export function batchNorm(scope: Scope, x: Tensor, gain = 1): Tensor {
  const shape = [channelsOf(x)];
  const scale = scope.parameter("weight", shape, "offset", () => gain);
  const shift = scope.parameter("bias", shape, "offset", () => 0);
  const mean = scope.parameter("running_mean", shape, "statistic", () => 0);
  const variance = scope.parameter("running_var", shape, "statistic", () => 1);
  if (!scope.training) return normalise(x, scale, shift, { mean, variance });
  const { y, moments } = batchNormalise(x, scale, shift);
  scope.ledger.observed.set(mean, moments.mean).set(variance, moments.variance);
  return y;
}

/** No bias unless it is asked for, since the batch norm cancels it. `names` are those of the two layers. */
export function convBn(scope: Scope, x: Tensor, options: ConvOptions = {}, names = ["conv", "bn"]): Tensor {
  return batchNorm(scope.at(names[1]), conv(scope.at(names[0]), x, { bias: false, ...options }), options.gain);
}

/** While training, drops a residual branch for whole samples. */
export function dropPath(scope: Scope, branch: Tensor, rate: number): Tensor {
  return scope.training && rate > 0 ? mul(branch, scope.dropMask(branch.shape[0], rate)) : branch;
}

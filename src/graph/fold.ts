import { pad } from "./layout.ts";
import { EPSILON } from "./normalisation.ts";
import type { Weights } from "./onnx.ts";
import { rewrite } from "./rewrite.ts";
import { constant, elementCount, type Tensor } from "./tensor.ts";

/** The values of a float constant. */
export function floats(tensor: Tensor | undefined): Float32Array {
  if (tensor?.data instanceof Float32Array) return tensor.data;
  throw new Error(`${tensor?.name ?? tensor?.op} is not a constant`);
}

/** A batch norm with constant moments is x · gain + offset, for each channel. */
function affineOf(norm: Tensor): { gains: Float32Array; offsets: Float32Array } {
  const [scale, shift, mean, variance] = norm.inputs.slice(1).map(floats);
  const gains = scale.map((value, c) => value / Math.sqrt(variance[c] + EPSILON));
  return { gains, offsets: shift.map((value, c) => value - mean[c] * gains[c]) };
}

/** conv(x) · g + h is a convolution too: each filter times its g, and a new bias. */
function foldBatchNorm(norm: Tensor, conv: Tensor): Tensor {
  const [x, weight, bias] = conv.inputs;
  if (!weight) return norm;
  const { gains, offsets } = affineOf(norm);
  const filter = floats(weight).length / gains.length;
  const scaled = floats(weight).map((value, i) => value * gains[Math.floor(i / filter)]);
  const shifted = offsets.map((value, c) => value + (bias ? floats(bias)[c] : 0) * gains[c]);
  return { ...conv, inputs: [x, { ...weight, data: scaled }, constant(shifted)] };
}

/** So is conv(x · g + h), if the kernel is 1×1 and so meets no padding. */
function absorbBatchNorm(conv: Tensor, norm: Tensor): Tensor {
  const [, weight, bias] = conv.inputs;
  if (!weight?.data || elementCount(weight.shape.slice(1)) !== norm.shape[1] || weight.shape[2] > 1) return conv;
  const [{ gains, offsets }, values] = [affineOf(norm), floats(weight)];
  const scaled = values.map((value, i) => value * gains[i % gains.length]);
  const shifted = Array.from({ length: conv.shape[1] }, (_, f) =>
    offsets.reduce((total, offset, c) => total + offset * values[f * gains.length + c], bias ? floats(bias)[f] : 0),
  );
  return { ...conv, inputs: [norm.inputs[0], { ...weight, data: scaled }, constant(shifted)] };
}

/** The byte kernels are four times slower on three channels than on four, so the first convolution gets a blank one. */
export function withFourChannels<Name extends string>(outputs: Record<Name, Tensor>): Record<Name, Tensor> {
  return rewrite(outputs, (tensor) => {
    const [x, weight, ...bias] = tensor.inputs;
    if (tensor.op !== "Conv" || !weight || x?.shape[1] !== 3) return tensor;
    const [filters, , ...kernel] = weight.shape;
    const taps = elementCount(kernel);
    const data = new Float32Array(filters * 4 * taps);
    for (let f = 0; f < filters; f++) data.set(floats(weight).subarray(3 * f * taps, 3 * (f + 1) * taps), 4 * f * taps);
    return {
      ...tensor,
      inputs: [pad(x, [0, 0, 0, 0], [0, 1, 0, 0]), { ...weight, data, shape: [filters, 4, ...kernel] }, ...bias],
    };
  });
}

/** The graph with `weights` as constants, and each batch norm folded into the constant convolution beside it. */
export function fold<Name extends string>(outputs: Record<Name, Tensor>, weights: Weights): Record<Name, Tensor> {
  return rewrite(outputs, (tensor) => {
    const [source] = tensor.inputs;
    if (tensor.op === "BatchNormalization" && source?.op === "Conv" && source.inputs[1]?.data)
      return foldBatchNorm(tensor, source);
    if (tensor.op === "Conv" && source?.op === "BatchNormalization") return absorbBatchNorm(tensor, source);
    const stored = tensor.name && weights.get(tensor.name);
    return stored ? { ...tensor, data: stored.data } : tensor;
  });
}

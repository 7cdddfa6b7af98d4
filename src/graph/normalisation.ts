import { add, div, matmul, mul, neg, sqrt, sub, sum, transposed } from "./arithmetic.ts";
import { flatten, reshape } from "./layout.ts";
import { constant, elementCount, node, type Tensor, withGradient } from "./tensor.ts";

export const EPSILON = 1e-5;

export interface Moments {
  mean: Tensor;
  variance: Tensor;
}

const perChannel = (values: Tensor): Tensor => reshape(values, [1, -1, 1, 1]);
const channelSum = (x: Tensor): Tensor => flatten(sum(x, [0, 2, 3]));

/** Σ a · b for each channel, without the product ever being stored. */
function channelDot(a: Tensor, b: Tensor): Tensor {
  const [n, c] = a.shape;
  return channelSum(matmul(reshape(a, [n, c, 1, -1]), transposed(reshape(b, [n, c, 1, -1]))));
}

/** (x − mean) / √(variance + ε) · scale + shift for each channel, with moments that are given. */
export function normalise(x: Tensor, scale: Tensor, shift: Tensor, { mean, variance }: Moments): Tensor {
  return node("BatchNormalization", [x, scale, shift, mean, variance], x.shape, {
    attributes: { epsilon: { float: EPSILON } },
    gradient: (dy) => {
      const sigma = sqrt(add(variance, EPSILON));
      const scaleGradient = div(channelDot(dy, sub(x, perChannel(mean))), sigma);
      return [mul(dy, perChannel(div(scale, sigma))), scaleGradient, channelSum(dy)];
    },
  });
}

/** `normalise` with the batch's own moments. They are returned for the running averages, the variance unbiased. */
export function batchNormalise(x: Tensor, scale: Tensor, shift: Tensor): { y: Tensor; moments: Moments } {
  const count = elementCount(x.shape) / x.shape[1];
  const mean = div(channelSum(x), count);
  const centred = sub(x, perChannel(mean));
  const variance = div(channelDot(centred, centred), count);
  const moments = { mean: constant(new Float32Array(x.shape[1])), variance };

  // dx = scale / σ · (dy − mean(dy) − x̂ · mean(dy · x̂))
  const y = withGradient(normalise(centred, scale, shift, moments), [x, scale, shift], (dy) => {
    const sigma = sqrt(add(variance, EPSILON));
    const [scaleGradient, shiftGradient] = [div(channelDot(dy, centred), sigma), channelSum(dy)];
    const gain = div(scale, sigma);
    const perPixel = neg(div(gain, count));
    const correction = normalise(centred, mul(scaleGradient, perPixel), mul(shiftGradient, perPixel), moments);
    return [add(mul(dy, perChannel(gain)), correction), scaleGradient, shiftGradient];
  });
  return { y, moments: { mean, variance: mul(variance, count / Math.max(1, count - 1)) } };
}

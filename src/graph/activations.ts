import { add, amax, div, exp, log, max, mul, neg, sub, sum, unary } from "./arithmetic.ts";
import { node, scalar, stopGradient, type Tensor, withGradient } from "./tensor.ts";

/** clip(alpha · x + beta, 0, 1) */
function ramp(x: Tensor, alpha: number, beta: number): Tensor {
  return node("HardSigmoid", [x], x.shape, { attributes: { alpha: { float: alpha }, beta: { float: beta } } });
}

/** 1 where x > 0, else 0. A very steep ramp takes one pass, where a comparison and a cast take two slower ones. */
const positive = (x: Tensor): Tensor => ramp(x, 1e30, 0);

/** The gradient of a function that rises with slope 1 from 0 to `top` and is flat elsewhere. */
const whereBetween = (dy: Tensor, y: Tensor, top: number): Tensor => mul(dy, positive(mul(y, sub(top, y))));

export const relu = unary("Relu", (dy, _, y) => mul(dy, positive(y)));

export const sigmoid = unary("Sigmoid", (dy, _, y) => mul(dy, mul(y, sub(1, y))));

export function relu6(x: Tensor): Tensor {
  return node("Clip", [x, scalar(0), scalar(6)], x.shape, { gradient: (dy, y) => [whereBetween(dy, y, 6)] });
}

export function hardSigmoid(x: Tensor): Tensor {
  return withGradient(ramp(x, 1 / 6, 0.5), [x], (dy, y) => [mul(whereBetween(dy, y, 1), 1 / 6)]);
}

export const hardSwish = (x: Tensor): Tensor => mul(x, hardSigmoid(x));

/** y = x · σ(x), and y′ = y + σ · (1 − y) */
export function silu(x: Tensor): Tensor {
  const gate = sigmoid(x);
  return withGradient(mul(x, gate), [x], (dy, y) => [mul(dy, add(y, mul(gate, sub(1, y))))]);
}

/** log(1 + eˣ), which is −log σ(−x), without overflow. */
export function softplus(x: Tensor): Tensor {
  const y = add(relu(x), log(add(exp(neg(max(x, neg(x)))), 1)));
  return withGradient(y, [x], (dy) => [mul(dy, sigmoid(x))]);
}

/** Over the channels. Spelled out, since ONNX Runtime's own Softmax is slow on any axis but the last. */
export function softmax(x: Tensor): { probabilities: Tensor; logProbabilities: Tensor } {
  const shifted = sub(x, stopGradient(amax(x, [1])));
  const powers = exp(shifted);
  const total = sum(powers, [1]);
  const probabilities = div(powers, total);
  return {
    probabilities: withGradient(probabilities, [x], (dy, y) => [mul(y, sub(dy, sum(mul(dy, y), [1])))]),
    logProbabilities: withGradient(sub(shifted, log(total)), [x], (dy) => [sub(dy, mul(probabilities, sum(dy, [1])))]),
  };
}

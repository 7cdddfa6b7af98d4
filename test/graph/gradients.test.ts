import { describe, expect, test } from "vitest";
import { hardSigmoid, hardSwish, relu, relu6, sigmoid, silu, softmax, softplus } from "../../src/graph/activations.ts";
import * as math from "../../src/graph/arithmetic.ts";
import { conv2d } from "../../src/graph/convolution.ts";
import { gradients } from "../../src/graph/gradients.ts";
import { concat, depthToSpace, pad, reshape, slice, transpose } from "../../src/graph/layout.ts";
import { batchNormalise, normalise } from "../../src/graph/normalisation.ts";
import { maxPool, upsample } from "../../src/graph/resampling.ts";
import { constant, elementCount, input, stopGradient } from "../../src/graph/tensor.ts";
import { Random } from "../../src/records/random.ts";
import { compile, evaluate } from "../../src/runtime/session.ts";

const STEP = 0.004;

/** Distinct values from −1 to 1, further from each other and from every kink than the step is long. */
function spread(random, count) {
  const even = count + (count % 2);
  return Float32Array.from(random.shuffled([...Array(even).keys()]).slice(0, count), (i) => (2 * i + 1) / even - 1);
}

async function expectGradientsToMatch(operator, shapes) {
  const random = new Random(shapes.length);
  const variables = shapes.map((shape, i) => input(`x${i}`, shape));
  const feeds = Object.fromEntries(shapes.map((shape, i) => [`x${i}`, spread(random, elementCount(shape))]));
  const y = operator(...variables);
  const weights = Float32Array.from({ length: elementCount(y.shape) }, () => random.normal());
  const symbolic = gradients(math.mul(y, constant(weights, y.shape)), variables);
  const found = await evaluate(Object.fromEntries(symbolic.map((each, i) => [`d${i}`, each])), feeds);

  const forward = await compile({ y }, undefined, { threads: 1 });
  const loss = async () => (await forward.run(feeds)).y.reduce((total, value, i) => total + value * weights[i], 0);
  for (const [v, values] of Object.values(feeds).entries()) {
    for (const [i, value] of values.entries()) {
      values[i] = value + STEP;
      const above = await loss();
      values[i] = value - STEP;
      const expected = (above - (await loss())) / (2 * STEP);
      values[i] = value;
      const error = Math.abs(found[`d${v}`][i] - expected) / Math.max(1, Math.abs(expected));
      expect(error, `input ${v}, element ${i}`).toBeLessThan(2e-3);
    }
  }
}

const MAP = [2, 3, 4, 3];
const positive = (x) => math.add(x, 2);
const steep = (x) => math.mul(x, 8);

describe("the gradient equals finite differences", () => {
  const broadcast = [MAP, [3, 1, 3]];
  test.each([
    ["add", math.add, broadcast],
    ["sub", math.sub, broadcast],
    ["mul", math.mul, broadcast],
    ["div", (a, b) => math.div(a, positive(b)), broadcast],
    ["min", math.min, [[2, 4], [4]]],
    ["max", math.max, [[2, 4], [4]]],
    ["neg", math.neg, [MAP]],
    ["exp", math.exp, [MAP]],
    ["log", (x) => math.log(positive(x)), [MAP]],
    ["sqrt", (x) => math.sqrt(positive(x)), [MAP]],
    ["atan", math.atan, [MAP]],
    ["square", math.square, [MAP]],
    ["sum", (x) => math.sum(x, [0, 2, 3]), [MAP]],
    ["mean", (x) => math.mean(x, [1]), [MAP]],
    ["amax", (x) => math.amax(x, [2, 3]), [MAP]],
    ["expand", (x) => math.expand(x, MAP), [[3, 1, 1]]],
    ["matmul", math.matmul, [MAP, [3, 5]]],
    ["relu", relu, [MAP]],
    ["relu6", (x) => relu6(steep(x)), [MAP]],
    ["sigmoid", sigmoid, [MAP]],
    ["silu", (x) => silu(steep(x)), [MAP]],
    ["hardSigmoid", (x) => hardSigmoid(steep(x)), [[16]]],
    ["hardSwish", (x) => hardSwish(steep(x)), [[16]]],
    ["softplus", (x) => softplus(steep(x)), [MAP]],
    ["softmax", (x) => softmax(x).probabilities, [MAP]],
    ["log softmax", (x) => softmax(x).logProbabilities, [MAP]],
    ["reshape", (x) => reshape(x, [6, -1]), [MAP]],
    ["transpose", (x) => transpose(x, [2, 0, 3, 1]), [MAP]],
    ["concat", (a, b) => concat([a, b, a], 1), [MAP, [2, 1, 4, 3]]],
    ["slice", (x) => slice(x, 2, 1, 3), [MAP]],
    ["pad", (x) => pad(x, [0, 1, -1, 2], [0, 0, 2, -1]), [MAP]],
    ["depthToSpace", (x) => depthToSpace(x, 2), [[2, 8, 2, 3]]],
    ["bilinear ×2", (x) => upsample(x, 2), [MAP]],
    ["bilinear ×4", (x) => upsample(x, 4), [[1, 2, 1, 3]]],
    ["nearest ×2", (x) => upsample(x, 2, "nearest"), [MAP]],
    ["overlapping maxPool", (x) => maxPool(x, 5), [[2, 2, 6, 5]]],
    ["strided maxPool", (x) => maxPool(x, 3, 2), [[2, 2, 6, 5]]],
    ["batch norm, training", (x, scale, shift) => batchNormalise(x, scale, shift).y, [MAP, [3], [3]]],
    [
      "batch norm, fixed moments",
      (x, scale, shift) => normalise(x, scale, shift, { mean: constant([1, 0, -1]), variance: constant([1, 2, 3]) }),
      [MAP, [3], [3]],
    ],
  ])("%s", (_, operator, shapes) => expectGradientsToMatch(operator, shapes));

  test.each([
    { kernel: 1, side: 5 },
    { kernel: 1, side: 1 },
    { kernel: 1, side: 4, stride: 2 },
    { kernel: 3, side: 4 },
    { kernel: 3, side: 1 },
    { kernel: 3, side: 5, stride: 2 },
    { kernel: 3, side: 4, dilation: 2 },
    { kernel: 3, side: 4, dilation: 4 },
    { kernel: 3, side: 11, dilation: 2 },
    { kernel: 6, side: 5, stride: 2 },
    { kernel: 7, side: 2 },
    { kernel: 7, side: 4, depthwise: true },
    { kernel: 3, side: 5, stride: 2, depthwise: true },
  ])("convolution %o", ({ kernel, side, stride = 1, dilation = 1, depthwise = false }) => {
    const geometry = { stride, dilation, depthwise, padding: dilation * Math.floor((kernel - 1) / 2) };
    const filters = depthwise ? 2 : 3;
    const shapes = [[2, 2, side, side + 1], [filters, depthwise ? 1 : 2, kernel, kernel], [filters]];
    return expectGradientsToMatch((x, weight, bias) => conv2d(x, weight, bias, geometry), shapes);
  });
});

test("no gradient passes a stop or a comparison", async () => {
  const x = input("x", [2]);
  const [dx] = gradients(math.mul(math.mul(x, stopGradient(x)), math.greater(x, 0)), [x]);
  expect([...(await evaluate({ dx }, { x: Float32Array.of(3, 0) })).dx]).toEqual([3, 0]);
});

test("a shape error prints both shapes", () => {
  expect(() => math.add(input("a", [2, 3]), input("b", [4]))).toThrow("[2, 3] and [4]");
});

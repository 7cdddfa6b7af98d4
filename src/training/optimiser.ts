import { add, div, matmul, mul, sqrt, square, sub, sum, transposed } from "../graph/arithmetic.ts";
import { concat, flatten, reshape, slice } from "../graph/layout.ts";
import { input, type Tensor } from "../graph/tensor.ts";
import { inBackbone } from "../networks/architectures.ts";
import type { Layout, Slot } from "./parameters.ts";
import { learns, type Recipe } from "./recipes.ts";

const [BETA1, BETA2, EPSILON] = [0.9, 0.99, 1e-8];
const MAX_GRADIENT_NORM = 10;
/** How far the running batch-norm statistics move towards each batch's. */
const STATISTIC_MOMENTUM = 0.05;

/** All that changes from step to step, in flat buffers. */
export interface OptimiserState {
  weights: Float32Array;
  firstMoment: Float32Array;
  secondMoment: Float32Array;
}

const blend = (old: Tensor, latest: Tensor, share: Tensor | number) => add(old, mul(sub(latest, old), share));
const norm = (x: Tensor) => sqrt(sum(square(x)));

/** Muon's step: Newton–Schulz iterations bring all the singular values near 1. Scaled to the size of Adam's. */
function orthogonalised(matrix: Tensor): Tensor {
  const [rows, columns] = matrix.shape;
  if (rows > columns) return transposed(orthogonalised(transposed(matrix)));
  let x = div(matrix, add(norm(matrix), EPSILON));
  for (let i = 0; i < 4; i++) {
    const gram = matmul(x, transposed(x));
    x = add(mul(x, 3.4445), matmul(add(mul(gram, -4.775), mul(matmul(gram, gram), 2.0315)), x));
  }
  return mul(x, 0.2 * Math.sqrt(columns));
}

/** The update, from the state, the mean `signal`, `updateTables` and `paceFeeds`. Only Muon's needs the slots. */
export function updateGraph({ slots, trained, total }: Layout, recipe: Recipe) {
  const { optimiser, backboneRate } = recipe;
  const [weights, signal] = ["weights", "signal"].map((name) => input(name, [total]));
  const [first, second, decay, backbone] = ["firstMoment", "secondMoment", "decay", "backbone"].map((name) =>
    input(name, [trained]),
  );
  const [rate, frozen, correction, momentum, clip] = ["rate", "frozen", "correction", "momentum", "clip"].map((name) =>
    input(name, [1]),
  );
  const values = slice(weights, 0, 0, trained);
  const gradient = mul(slice(signal, 0, 0, trained), clip);

  const firstMoment = blend(first, gradient, 1 - BETA1);
  const secondMoment = blend(second, square(gradient), 1 - BETA2);
  const adam = mul(div(firstMoment, add(sqrt(secondMoment), EPSILON)), correction);
  const lookAhead = blend(firstMoment, gradient, 1 - BETA1);
  const muon = ({ name, role, tensor, start, end }: Slot) =>
    role === "matrix" && learns(recipe, name)
      ? flatten(orthogonalised(reshape(slice(lookAhead, 0, start, end), [tensor.shape[0], -1])))
      : slice(adam, 0, start, end);
  const direction = {
    adam: () => adam,
    sgd: () => div(firstMoment, 1 - BETA1),
    muon: () => concat(slots.filter(({ start }) => start < trained).map(muon), 0),
  }[optimiser]();
  // SGD's decay goes through its momentum, which multiplies it.
  const pull = mul(values, optimiser === "sgd" ? div(decay, 1 - BETA1) : decay);
  const heldBack = add(mul(frozen, backboneRate), 1 - backboneRate);
  const stepped = sub(values, mul(add(direction, pull), sub(rate, mul(backbone, mul(rate, heldBack)))));
  const statistics = blend(slice(weights, 0, trained, total), slice(signal, 0, trained, total), momentum);
  return {
    next: concat(total > trained ? [stepped, statistics] : [stepped], 0),
    nextFirst: firstMoment,
    nextSecond: secondMoment,
  };
}

export interface Pace {
  /** Steps applied before this one. */
  step: number;
  rate: number;
  frozenBackbone: boolean;
  /** The running statistics began empty, so the first batches count for more. */
  fresh: boolean;
}

/** For each trained value: its weight decay, and 1 if it is the backbone's. */
export function updateTables(layout: Layout, recipe: Recipe): { decay: Float32Array; backbone: Float32Array } {
  const perSlot = (value: (slot: Slot) => number) => {
    const flat = new Float32Array(layout.trained);
    for (const slot of layout.slots) flat.fill(value(slot), slot.start, slot.end);
    return flat;
  };
  return {
    decay: perSlot(({ role }) => (role === "offset" ? 0 : recipe.weightDecay)),
    backbone: perSlot(({ name }) => Number(inBackbone(name))),
  };
}

export function paceFeeds(
  { step, rate, frozenBackbone, fresh }: Pace,
  gradientNorm: number,
): Record<string, Float32Array> {
  return {
    rate: Float32Array.of(rate),
    frozen: Float32Array.of(Number(frozenBackbone)),
    correction: Float32Array.of(Math.sqrt(1 - BETA2 ** (step + 1)) / (1 - BETA1 ** (step + 1))),
    momentum: Float32Array.of(Math.max(STATISTIC_MOMENTUM, fresh ? 1 / (step + 1) : 0)),
    clip: Float32Array.of(Math.min(1, MAX_GRADIENT_NORM / gradientNorm)),
  };
}

import type { Weights } from "../graph/onnx.ts";
import type { Parameter } from "../graph/scope.ts";
import { elementCount, sameShape } from "../graph/tensor.ts";
import type { Model } from "../models/model.ts";
import { type Blueprint, networkParameters } from "../networks/architectures.ts";
import { Random } from "../records/random.ts";

export interface Slot extends Parameter {
  start: number;
  end: number;
}

/** Where each parameter lies in one flat buffer. The `trained` values come first, then the batch-norm statistics. */
export interface Layout {
  slots: Slot[];
  trained: number;
  total: number;
}

export function layOut(parameters: Parameter[]): Layout {
  const isStatistic = ({ role }: Parameter) => Number(role === "statistic");
  let total = 0;
  const slots = parameters
    .toSorted((a, b) => isStatistic(a) - isStatistic(b))
    .map((parameter) => {
      const start = total;
      total += elementCount(parameter.tensor.shape);
      return { ...parameter, start, end: total };
    });
  return { slots, trained: slots.find(isStatistic)?.start ?? total, total };
}

/** Views into `flat`, by name. */
export function namedWeights({ slots }: Layout, flat: Float32Array): Weights {
  return new Map(
    slots.map(({ name, tensor, start, end }) => [name, { shape: tensor.shape, data: flat.subarray(start, end) }]),
  );
}

export function initialWeights({ slots, total }: Layout, seed: number): Float32Array {
  const flat = new Float32Array(total);
  const random = new Random(seed);
  for (const { start, end, initial } of slots) for (let i = start; i < end; i++) flat[i] = initial(random, i - start);
  return flat;
}

/**
 * Sets the last layer's biases to the classes' log priors. Otherwise its weights take on that job, and a rare class may
 * come to be told by features that are all 0, where no gradient flows.
 */
export function startAtPriors({ slots }: Layout, flat: Float32Array, logPriors: number[]): void {
  for (const { rows, role, start, end } of slots) {
    for (let i = start; rows && role === "offset" && i < end; i++) flat[i] = logPriors[(i - start) % logPriors.length];
  }
}

/** Copies every weight whose name and shape fit, and returns the slots that it could not fill. */
export function copyWeights({ slots }: Layout, flat: Float32Array, weights: Weights): Slot[] {
  return slots.filter(({ name, tensor, start }) => {
    const source = weights.get(name);
    if (!source || !sameShape(source.shape, tensor.shape)) return true;
    flat.set(source.data, start);
    return false;
  });
}

/**
 * Keeps all of `parent` that still fits. The last layers are kept row by row, for the classes that both have:
 * `parentClasses` are the parent's, under the names that the new network uses.
 */
export function inherit(layout: Layout, flat: Float32Array, parent: Model, parentClasses: string[]): void {
  const blueprint: Blueprint = { ...parent.info, classes: parentClasses };
  const parentRows = new Map(networkParameters(blueprint).map(({ name, rows }) => [name, rows]));
  copyWeights({ ...layout, slots: layout.slots.filter(({ rows }) => !rows) }, flat, parent.weights);
  for (const { name, rows, start, end } of layout.slots) {
    const [source, sourceRows] = [parent.weights.get(name), parentRows.get(name)];
    if (!rows || !source || !sourceRows) continue;
    const length = (end - start) / rows.length;
    if (source.data.length !== length * sourceRows.length) continue;
    for (const [to, row] of rows.entries()) {
      const from = sourceRows.indexOf(row);
      if (from >= 0) flat.set(source.data.subarray(from * length, (from + 1) * length), start + to * length);
    }
  }
}

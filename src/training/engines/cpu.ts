import { totalmem } from "node:os";
import { dependencyOrder, elementCount } from "../../graph/tensor.ts";
import { sum } from "../../records/statistics.ts";
import { gradientGraph, type MicroBatch, type StepSettings } from "../gradient-step.ts";
import { type OptimiserState, paceFeeds } from "../optimiser.ts";
import { compileUpdate } from "./cpu-update.ts";
import type { Engine } from "./engine.ts";
import { startWorkers } from "./workers.ts";

/** For the activations of all the micro-batches under way. */
const MEMORY_BYTES = Math.min(totalmem() / 2, 6e9);

const sharedFloats = (length: number) => new Float32Array(new SharedArrayBuffer(4 * length));

function addShare(total: Float32Array, part: Float32Array, share: number): void {
  for (let i = 0; i < total.length; i++) total[i] += part[i] * share;
}

function sumOfSquares(values: Float32Array): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i] * values[i];
  return total;
}

/**
 * Each thread takes whole micro-batches, augmentation included: small networks have many short operators, which the
 * runtime's own threads share out poorly. The gradients are summed in order, whichever thread made them.
 */
export async function cpuEngine(
  settings: StepSettings,
  state: OptimiserState,
  threads: number,
): Promise<Engine<MicroBatch>> {
  const { outputs, layout } = gradientGraph(settings);
  const { recipe } = settings;
  const activationBytes = 4 * sum(dependencyOrder([outputs.loss]).map(({ shape }) => elementCount(shape)));
  const count = Math.max(
    1,
    Math.min(threads, recipe.batch / recipe.microBatch, Math.floor(MEMORY_BYTES / activationBytes)),
  );
  const weights = sharedFloats(layout.total);
  weights.set(state.weights);
  const signals = Array.from({ length: count }, () => sharedFloats(layout.total));
  const update = await compileUpdate(layout, recipe, threads);
  const workers = await startWorkers<number>(
    signals.map((signal) => ({ settings, network: { weights, signal, threads: Math.floor(threads / count) } })),
  );
  const signal = new Float32Array(layout.total);
  return {
    stepsAhead: 1,
    prepare: async (batches) => batches,
    async step(batches, pace) {
      weights.set(state.weights);
      signal.fill(0);
      let loss = 0;
      for (let first = 0; first < batches.length; first += count) {
        const losses = await Promise.all(batches.slice(first, first + count).map((batch, i) => workers.ask(batch, i)));
        for (const [worker, part] of losses.entries()) {
          addShare(signal, signals[worker], 1 / batches.length);
          loss += part / batches.length;
        }
      }
      const gradientNorm = Math.sqrt(sumOfSquares(signal.subarray(0, layout.trained)));
      if (!Number.isFinite(loss + gradientNorm + sumOfSquares(signal.subarray(layout.trained)))) return null;
      await update.apply(state, signal, paceFeeds(pace, gradientNorm));
      return loss;
    },
    state: async () => state,
    close: async () => void (await Promise.all([workers.close(), update.release()])),
  };
}

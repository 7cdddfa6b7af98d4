import { compile } from "../../runtime/session.ts";
import { type OptimiserState, updateGraph, updateTables } from "../optimiser.ts";
import type { Layout } from "../parameters.ts";
import type { Recipe } from "../recipes.ts";

/** Small enough that the update's dozen passes over a chunk stay in the processor's cache. */
const CHUNK = 2 ** 17;

/** The update, in place. Adam and SGD treat each value alone, so they go through the buffers a chunk at a time. */
export async function compileUpdate(layout: Layout, recipe: Recipe, threads: number) {
  const tables = updateTables(layout, recipe);
  const restFrom = recipe.optimiser === "muon" ? 0 : Math.floor((layout.trained - 1) / CHUNK) * CHUNK;
  const program = (trained: number, total: number) =>
    compile(updateGraph({ ...layout, trained, total }, recipe), undefined, { threads, device: "cpu" });
  const rest = await program(layout.trained - restFrom, layout.total - restFrom);
  const chunk = restFrom > 0 ? await program(CHUNK, CHUNK) : rest;
  return {
    async apply(state: OptimiserState, signal: Float32Array, pace: Record<string, Float32Array>): Promise<void> {
      const buffers = Object.entries({ ...state, ...tables, signal });
      for (let start = 0; start <= restFrom; start += CHUNK) {
        const isRest = start === restFrom;
        const parts = buffers.map(([name, flat]) => [name, flat.subarray(start, isRest ? undefined : start + CHUNK)]);
        const { next, nextFirst, nextSecond } = await (isRest ? rest : chunk).run({
          ...Object.fromEntries(parts),
          ...pace,
        });
        state.weights.set(next, start);
        state.firstMoment.set(nextFirst, start);
        state.secondMoment.set(nextSecond, start);
      }
    },
    release: () => Promise.all([...new Set([rest, chunk])].map((each) => each.release())),
  };
}

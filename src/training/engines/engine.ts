import type { MicroBatch } from "../gradient-step.ts";
import type { OptimiserState, Pace } from "../optimiser.ts";

/** Where the steps of a run are computed, and where its state lives between them. */
export interface Engine<Prepared = unknown> {
  /** How many steps' batches should be in preparation at once. */
  stepsAhead: number;
  /** The work on micro-batches that can be done while an earlier step runs. */
  prepare(batches: MicroBatch[]): Promise<Prepared[]>;
  /** One update from the mean gradient. Returns the loss, or null and changes nothing if anything was not finite. */
  step(batches: Prepared[], pace: Pace): Promise<number | null>;
  state(): Promise<OptimiserState>;
  close(): Promise<void>;
}

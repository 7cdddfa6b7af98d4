import type { Point } from "./raster.ts";

/** One row of `compare`'s table. */
export interface VariantRecord {
  variant: string;
  metric: string;
  /** What was scored: `test`, or else `val`, which then chose nothing. */
  split: "test" | "val";
  /** One for each seed. */
  scores: number[];
  mean: number;
  /** The sample standard deviation, or null with one seed. */
  spread: number | null;
  /** Welch's two-sided t-test against the first variant. */
  pValue: number | null;
  parameters: number;
  /** For a square picture of `sidePx`, like `framesPerSecond`. */
  multiplyAdds: number;
  sidePx: number;
  framesPerSecond: number;
  /** The mean for one seed. */
  trainingS: number;
  /** The first seed's validation score against its epoch. */
  curve: Point[];
}

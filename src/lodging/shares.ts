import { IGNORE } from "../records/classes.ts";
import type { ClassScores, Mask } from "../records/raster.ts";
import { sum } from "../records/statistics.ts";
import { inWindow, wholeWindow } from "./window.ts";

const SAMPLES = 4;
/** The steps of Roberts' R2 sequence, whose points fill a square evenly and never line up with an edge. */
const [STEP_X, STEP_Y] = [0.7548776662466927, 0.5698402909980532];

/** The likeliest class at a point in cell (x, y), with the scores interpolated bilinearly. */
function classAt({ width, height, classes, data }: ClassScores, x: number, y: number, dx: number, dy: number): number {
  const across = dx < 0 ? -Math.min(1, x) : Math.min(1, width - 1 - x);
  const down = width * (dy < 0 ? -Math.min(1, y) : Math.min(1, height - 1 - y));
  let best = 0;
  let bestScore = -Infinity;
  for (let c = 0, at = y * width + x; c < classes; c++, at += width * height) {
    const near = data[at] + (data[at + across] - data[at]) * Math.abs(dx);
    const far = data[at + down] + (data[at + down + across] - data[at + down]) * Math.abs(dx);
    const score = near + (far - near) * Math.abs(dy);
    if (score <= bestScore) continue;
    best = c;
    bestScore = score;
  }
  return best;
}

/**
 * Each class's share of the mask, leaving out `IGNORE`; null if nothing else is there. With the `scores` that the mask
 * came from, cells on a border are divided as the full-size mask divides them, without that mask being made.
 */
export function classShares(
  mask: Mask,
  classes: number,
  scores?: ClassScores,
  window = wholeWindow(mask),
): number[] | null {
  const { width, height, data } = mask;
  const counts = new Float64Array(IGNORE + 1);
  for (let y = 0, cell = 0, sample = 0; y < height; y++) {
    for (let x = 0; x < width; x++, cell++) {
      const value = data[cell];
      const isWhole =
        !scores ||
        ((x === 0 || data[cell - 1] === value) &&
          (x === width - 1 || data[cell + 1] === value) &&
          (y === 0 || data[cell - width] === value) &&
          (y === height - 1 || data[cell + width] === value));
      if (isWhole) counts[value]++;
      else {
        for (let i = 0; i < SAMPLES; i++, sample++) {
          const dx = sample * STEP_X - Math.round(sample * STEP_X);
          const dy = sample * STEP_Y - Math.round(sample * STEP_Y);
          if (inWindow(window, x + 0.5 + dx, y + 0.5 + dy)) counts[classAt(scores, x, y, dx, dy)] += 1 / SAMPLES;
        }
      }
    }
  }
  const counted = [...counts.subarray(0, classes)];
  const total = sum(counted);
  return total > 0 ? counted.map((count) => count / total) : null;
}

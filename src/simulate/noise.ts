import type { Vector } from "../geometry/camera.ts";
import { Random } from "../records/random.ts";
import { clamp } from "../records/statistics.ts";

const SIDE = 256;
const tableRandom = new Random(0);
const TABLE = Float32Array.from({ length: SIDE * SIDE }, () => tableRandom.uniform(-1, 1));

/** Smooth value noise from −1 to 1 with features one unit across. Shift the coordinates for another pattern. */
export function noise(x: number, y: number): number {
  const column = Math.floor(x);
  const row = Math.floor(y);
  const across = (x - column) * (x - column) * (3 - 2 * (x - column));
  const down = (y - row) * (y - row) * (3 - 2 * (y - row));
  const left = column & (SIDE - 1);
  const right = (column + 1) & (SIDE - 1);
  const top = (row & (SIDE - 1)) * SIDE;
  const bottom = ((row + 1) & (SIDE - 1)) * SIDE;
  const upper = mix(TABLE[top + left], TABLE[top + right], across);
  return mix(upper, mix(TABLE[bottom + left], TABLE[bottom + right], across), down);
}

/** Octaves of `noise`, mostly within ±0.7. Each is turned, so that the lattice does not show. */
export function fractal(x: number, y: number, octaves: number, roughness = 0.5): number {
  let total = 0;
  for (let i = 0, gain = 0.7, u = x, v = y; i < octaves; i++, gain *= roughness) {
    const turned = 0.8 * u + 0.6 * v;
    v = 0.8 * v - 0.6 * u;
    total += gain * noise(turned, v);
    u = 2.1 * turned + 17;
    v *= 2.1;
  }
  return total;
}

export function lengthOf(v: Vector): number {
  return Math.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

export function mix(from: number, to: number, share: number): number {
  return from + (to - from) * share;
}

/** 0 up to `low`, 1 from `high`, and smooth between. */
export function ramp(value: number, low: number, high: number): number {
  const t = clamp((value - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

/** From −`reach` to `reach`, most often near 0. Much cheaper than a normal variate. */
export function scatter(random: Random, reach: number): number {
  return (random.next() - random.next()) * reach;
}

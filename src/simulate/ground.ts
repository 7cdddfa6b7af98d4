import type { Random } from "../records/random.ts";
import { clamp } from "../records/statistics.ts";
import { blend, mixed, type Rgb, randomColour } from "./colour.ts";
import { fractal, noise, ramp } from "./noise.ts";

export interface Surface {
  colour: Rgb;
  /** How well it mirrors the sky: 0 when dry, 1 for open water. */
  wetness: number;
  tag: number;
}

/** Writes what lies at a place on the soil. Detail finer than `pixelM` should fade. */
export type Ground = (out: Surface, x: number, y: number, pixelM: number) => void;

/** Earth with clods, cracks and algae. About `floodedShare` of it lies under muddy water. */
export function randomSoil(random: Random, floodedShare: number): Ground {
  const earth = randomColour(random, [20, 48], [0.08, 0.5], [0.22, 0.7]);
  const stain = random.chance(0.4)
    ? randomColour(random, [60, 110], [0.3, 0.6], [0.25, 0.5])
    : mixed(earth, earth, 0, 0.6);
  const water = mixed(earth, randomColour(random, [40, 130], [0.1, 0.4], [0.2, 0.6]), random.next());
  const [patchM, clodM, rough] = [random.logUniform(0.3, 4), random.logUniform(0.02, 0.15), random.uniform(0.1, 0.6)];
  const [crackM, shift] = [random.chance(0.3) ? random.uniform(0.1, 0.3) : 0, random.uniform(0, 256)];
  const waterLevel = floodedShare > 0 ? (floodedShare - 0.5) * 1.6 : -2;
  return (out, x, y, pixelM) => {
    const level = fractal(x / patchM + shift, y / patchM, 3, 0.6);
    const grainM = pixelM < clodM ? clodM : 4 * clodM;
    const clods = fractal(x / grainM, y / grainM + shift, 3, 0.8) * Math.min(1, grainM / pixelM);
    const cracked = crackM > 8 * pixelM && Math.abs(noise(x / crackM + 0.2 * clods, y / crackM)) < 0.04;
    blend(out.colour, earth, stain, clamp(0.3 - level + 0.4 * clods, 0, 1), cracked ? 0.55 : 1 + rough * clods);
    out.wetness = ramp(waterLevel - level - 0.1 * clods, -0.06, 0.06);
    blend(out.colour, out.colour, water, 0.8 * out.wetness);
  };
}

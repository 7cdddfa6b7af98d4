import type { Random } from "../records/random.ts";
import type { Crop } from "./crop.ts";
import type { Augmentation } from "./recipes.ts";

const LEVELS = 1024;
const LUMA = [0.3, 0.59, 0.11];

/** Hue turns about the grey axis, saturation scales the distance from it, and each channel has its own gain. */
function colourMatrix(strength: number, random: Random): number[] {
  const hue = 0.2 * strength * random.uniform(-1, 1);
  const saturation = Math.exp(0.45 * strength * random.uniform(-1, 1));
  const exposure = Math.exp(0.35 * strength * random.uniform(-1, 1));
  const [cos, sin] = [saturation * Math.cos(hue), (saturation * Math.sin(hue)) / Math.sqrt(3)];
  return [0, 1, 2].flatMap((row) => {
    const gain = exposure * Math.exp(0.08 * strength * random.uniform(-1, 1));
    return LUMA.map((luma, column) => gain * ((1 - cos) * luma + [cos, -sin, sin][(column - row + 3) % 3]));
  });
}

/** Gamma, then contrast about the middle. */
function toneCurve(strength: number, random: Random): Float32Array {
  const [gamma, contrast] = [0.3, 0.25].map((range) => Math.exp(range * strength * random.uniform(-1, 1)));
  const curve = new Float32Array(LEVELS + 1);
  for (let i = 0; i <= LEVELS; i++)
    curve[i] = Math.min(1, Math.max(0, 0.45 + ((i / LEVELS) ** gamma - 0.45) * contrast));
  return curve;
}

/** The kernel [w, 1 − 2w, w] along every line of `count` values that lie `step` apart. A negative w sharpens. */
function smear(values: Float32Array, step: number, count: number, weight: number): void {
  const before = values.slice();
  for (let block = 0; block < values.length; block += step * count) {
    for (let i = block + step; i < block + step * (count - 1); i++) {
      values[i] += weight * (before[i - step] + before[i + step] - 2 * before[i]);
    }
  }
}

/** Changes what another camera or another day would: focus, noise, colour and tone. */
export function relight({ rgb, side }: Crop, { colour, degrade }: Augmentation, random: Random): void {
  if (random.chance(degrade)) {
    const weight = random.uniform(-0.25, 0.33);
    for (const step of [1, side]) smear(rgb, step, side, weight);
  }
  const noise = random.chance(degrade) ? random.uniform(0, 0.1) : 0;
  const [matrix, curve, plane] = [colourMatrix(colour, random), toneCurve(colour, random), side * side];
  for (let i = 0; i < plane; i++) {
    const r = rgb[i];
    const g = rgb[plane + i];
    const b = rgb[2 * plane + i];
    const grain = noise && noise * (random.next() - 0.5);
    for (let c = 0; c < 3; c++) {
      const level = (matrix[3 * c] * r + matrix[3 * c + 1] * g + matrix[3 * c + 2] * b + grain) * LEVELS + 0.5;
      rgb[c * plane + i] = curve[level < 0 ? 0 : level > LEVELS ? LEVELS : level | 0];
    }
  }
}

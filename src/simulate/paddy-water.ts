import type { Random } from "../records/random.ts";
import { clamp } from "../records/statistics.ts";
import { blend, mixed, type Rgb, randomColour } from "./colour.ts";
import { type Ground, randomSoil } from "./ground.ts";
import { fractal, noise, ramp } from "./noise.ts";

const SPARKLE: Rgb = [1.2, 1.2, 1.15];
const STRIDE_M = 0.55;

/** How deep a place lies in a line of footprints that runs along x = 0, from 0 to 1. */
function footprint(x: number, y: number): number {
  const stride = Math.floor(y / STRIDE_M);
  const [across, along] = [x - (stride % 2 ? 0.09 : -0.09) - 0.1 * noise(stride, 5), y - (stride + 0.5) * STRIDE_M];
  return 1 - ramp(Math.hypot(across / 0.06, along / 0.14), 0.7, 1.2);
}

/**
 * A puddled field with rows along y: muddy water or bare mud, algae, wheel ruts, footprints, ripples that sparkle and
 * the dark mirror image of trees. Seen at a `glancing` angle, water mirrors more.
 */
export function randomPaddy(random: Random, glancing: boolean): Ground {
  const soil = randomSoil(random, random.chance(0.6) ? 1.2 : random.uniform(0.05, 0.9));
  const silt = random.pick([
    randomColour(random, [28, 48], [0.35, 0.8], [0.4, 0.7]),
    randomColour(random, [20, 45], [0.1, 0.35], [0.4, 0.75]),
    randomColour(random, [0, 360], [0, 0.12], [0.3, 0.75]),
  ]);
  const algae = randomColour(random, [42, 100], [0.45, 0.9], [0.2, 0.7]);
  const trees = randomColour(random, [80, 150], [0.2, 0.6], [0.1, 0.3]);
  const sometimes = (chance: number, low: number, high: number) =>
    random.chance(chance) ? random.uniform(low, high) : 0;
  const [siltShare, algaeShare, sparkle] = [sometimes(0.85, 0.5, 0.95), sometimes(0.3, 0.3, 1), sometimes(0.2, 0.2, 1)];
  const [ruts, prints, treeShare] = [sometimes(0.4, -0.3, 0.4), sometimes(0.3, 0.15, 0.55), sometimes(0.2, 0.3, 0.8)];
  const [grit, gritM, mirror] = [
    sometimes(0.5, 0.1, 0.7),
    random.logUniform(0.005, 0.025),
    random.logUniform(glancing ? 0.5 : 0.1, 1),
  ];
  const [shift, rutsM, trailM] = [random.uniform(0, 256), random.pick([0.3, 0.6, 1.2]), random.uniform(-0.8, 0.8)];
  return (out, x, y, pixelM) => {
    soil(out, x, y, pixelM);
    const { colour } = out;
    const broad = fractal(1.7 * x + shift, 1.7 * y, 4, 0.65);
    const fine = fractal(x / gritM + shift, y / gritM, 2, 0.8) * Math.min(1, gritM / pixelM);
    blend(colour, colour, silt, siltShare, 1 + 0.15 * broad + grit * fine * ramp(broad, -0.2, 0.5));
    if (algaeShare) blend(colour, colour, algae, algaeShare * ramp(0.35 * fine - broad, -0.05, 0.3), 1 + 0.25 * fine);
    const rut = ruts * ramp(Math.cos((2 * Math.PI * x) / rutsM) + 0.5 * noise(9 * x, 9 * y), 0.6, 1.1);
    const print = prints * footprint(x - trailM, y);
    blend(colour, colour, colour, 0, 1 - rut - print);
    if (treeShare) blend(colour, colour, trees, treeShare * ramp(fractal(0.6 * x, 0.6 * y + shift, 6, 0.65), 0.1, 0.2));
    if (sparkle) {
      const crest = noise(x / 0.009, y / 0.014 + shift) + 0.6 * noise(2 * x + shift, 2 * y);
      blend(colour, colour, SPARKLE, sparkle * ramp(crest, 0.95, 1.25));
    }
    out.wetness = clamp(out.wetness + print, 0, 1) * mirror;
  };
}

/** The earth of a bund, greened where grass grows. */
export function randomBank(random: Random, grass: Rgb): Ground {
  const soil = randomSoil(random, 0);
  const [turf, share] = [mixed(grass, grass, 0, 0.55), random.next()];
  return (out, x, y, pixelM) => {
    soil(out, x, y, pixelM);
    blend(out.colour, out.colour, turf, share * ramp(fractal(5 * x, 5 * y, 3, 0.8), -0.5, 0.1));
  };
}

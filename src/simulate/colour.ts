import type { Random } from "../records/random.ts";
import { clamp } from "../records/statistics.ts";

/** Gamma-encoded, like a photo, with white at 1. */
export type Rgb = [red: number, green: number, blue: number];

type Range = [low: number, high: number];

export function hsv(hueDeg: number, saturation: number, value: number): Rgb {
  const channel = (n: number): number => {
    const k = (n + 6 + hueDeg / 60) % 6;
    return value * (1 - saturation * clamp(Math.min(k, 4 - k), 0, 1));
  };
  return [channel(5), channel(3), channel(1)];
}

export function randomColour(random: Random, hueDeg: Range, saturation: Range, value: Range): Rgb {
  return hsv(random.uniform(...hueDeg), random.uniform(...saturation), random.uniform(...value));
}

/** Writes `gain` times the mixture into `out`, which may be one of the inputs. */
export function blend(out: Rgb, from: Rgb, to: Rgb, share: number, gain = 1): Rgb {
  out[0] = (from[0] + (to[0] - from[0]) * share) * gain;
  out[1] = (from[1] + (to[1] - from[1]) * share) * gain;
  out[2] = (from[2] + (to[2] - from[2]) * share) * gain;
  return out;
}

export const mixed = (from: Rgb, to: Rgb, share: number, gain = 1): Rgb => blend([0, 0, 0], from, to, share, gain);

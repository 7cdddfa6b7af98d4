import { radians, type Vector } from "../geometry/camera.ts";
import type { Random } from "../records/random.ts";
import { blend, mixed, type Rgb, randomColour } from "./colour.ts";
import { fractal, lengthOf, noise, ramp } from "./noise.ts";

export interface Weather {
  towardSun: Vector;
  /** The share of the light that comes straight from the sun: 0 under cloud. */
  sunShare: number;
  /** The depth of foliage that halves the light from the sky. */
  gloomM: number;
  /** How much of its blue the light loses on its way into the foliage. Below 0, shade is blue from the sky. */
  shadeWarmth: number;
  /** The distance at which haze takes half of a colour. */
  hazeM: number;
  horizon: Rgb;
  /** The share of direct sun at a place, under the shadows of clouds and of things out of view. */
  sunAt(x: number, y: number): number;
  /** Writes the colour of the sky, or of far hills, in a direction of any length. */
  sky(out: Rgb, direction: Vector): void;
}

function randomSky(random: Random, horizon: Rgb, overcast: boolean): Weather["sky"] {
  const zenith = overcast
    ? mixed(horizon, horizon, 0, random.uniform(0.7, 1.1))
    : randomColour(random, [203, 222], [0.3, 0.9], [0.6, 1]);
  const cloudLit = randomColour(random, [200, 240], [0, 0.1], [0.85, 1.15]);
  const cloudDark = randomColour(random, [210, 230], [0.08, 0.35], [0.35, 0.9]);
  const clearAbove = random.uniform(-0.5, overcast ? 0.2 : 0.8);
  const [softness, cloudScale, streak] = [
    random.logUniform(0.15, 1),
    random.logUniform(0.8, 3),
    random.logUniform(0.4, 1.5),
  ];
  const [shift, blueBy] = [random.uniform(0, 256), random.uniform(0.15, 0.7)];
  const ridges = Array.from({ length: random.int(3) }, (_, i) => ({
    rise: random.logUniform(0.015, 0.25),
    scale: random.uniform(1, 4),
    colour: mixed(
      randomColour(random, [70, 150], [0.3, 0.7], [0.15, 0.4]),
      mixed(horizon, zenith, 0.6, 0.75),
      random.uniform(0, 0.5) + 0.4 * i,
    ),
  }));
  return (out, direction) => {
    const length = lengthOf(direction);
    const x = direction[0] / length;
    const y = direction[1] / length;
    const up = Math.abs(direction[2]) / length;
    for (const { rise, scale, colour } of ridges) {
      if (up > rise || up > rise * (0.3 + fractal(x * scale + shift + 99 * rise, y * scale, 5, 0.42))) continue;
      blend(out, colour, colour, 0, 1 + 0.35 * fractal(x * 40, up * 60, 3, 0.9));
      return;
    }
    blend(out, horizon, zenith, Math.sqrt(Math.min(1, up / blueBy)));
    const u = (x * cloudScale * streak) / (up + 0.2) + shift;
    const v = (y * cloudScale) / (up + 0.2);
    const cloud = fractal(u, v, 5, 0.55) - clearAbove;
    if (cloud <= 0) return;
    const cover = ramp(cloud, 0, softness);
    blend(out, out, cloudLit, cover);
    blend(out, out, cloudDark, cover * ramp(cloud + 0.3 * noise(2 * u, 2 * v + 9), 0.05, 0.8));
  };
}

export function randomWeather(random: Random): Weather {
  const overcast = random.chance(0.4);
  const [elevation, azimuth] = [radians(random.uniform(14, 80)), random.uniform(0, 2 * Math.PI)];
  const horizon = randomColour(random, [195, 225], [0, overcast ? 0.12 : 0.3], [0.75, 1.15]);
  const shadows = !overcast && random.chance(0.3);
  const [shadowM, edge, shift] = [random.logUniform(1.5, 25), random.logUniform(0.02, 0.4), random.uniform(0, 256)];
  return {
    towardSun: [Math.cos(elevation) * Math.sin(azimuth), Math.cos(elevation) * Math.cos(azimuth), Math.sin(elevation)],
    sunShare: overcast ? random.uniform(0, 0.15) : random.uniform(0.25, 0.7),
    gloomM: random.logUniform(0.15, 1.8),
    shadeWarmth: random.uniform(-0.2, 0.8),
    hazeM: random.chance(0.06) ? random.logUniform(40, 300) : random.logUniform(400, 5000),
    horizon,
    sunAt: (x, y) => (shadows ? ramp(fractal(x / shadowM + shift, y / shadowM, 4), -0.2 - edge, -0.2 + edge) : 1),
    sky: randomSky(random, horizon, overcast),
  };
}

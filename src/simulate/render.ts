import type { Vector } from "../geometry/camera.ts";
import type { DepthMap, Size } from "../records/raster.ts";
import { boxBlur } from "./blur.ts";
import { blend, type Rgb } from "./colour.ts";
import type { Ground, Surface } from "./ground.ts";
import { lengthOf, mix, noise, ramp } from "./noise.ts";
import { SAMPLES, SOLID, type Stage, WHITE } from "./stage.ts";
import type { Weather } from "./weather.ts";

/** The light that reaches the lens, before the camera has had its way with it. */
export interface Rendering extends Size {
  planes: [red: Float32Array, green: Float32Array, blue: Float32Array];
  /** The sky is NaN. */
  depth: DepthMap;
  /** The tag of the stroke or the ground at each pixel's first sample. The sky's is 0. */
  tags: Uint16Array;
}

/** The drop below its neighbours in the picture at which a leaf is half as dark as a crevice gets. */
const CREVICE_M = 0.04;

/** Shade eases with distance, since far strokes are sparser than their stalks and the gaps would be too dark. */
function lightAt(stage: Stage, weather: Weather, sun: number, x: number, y: number, z: number): number {
  const gloomM = weather.gloomM + 0.015 * Math.abs(y - stage.view.eye[1]);
  const sky = 1 / (1 + stage.skyShade.buriedM(x, y, z) / gloomM);
  const shadow = stage.sunShade.buriedM(x, y, z) / (0.08 + 0.25 * gloomM);
  return (1 - weather.sunShare) * sky + (1.2 * weather.sunShare * sun) / (1 + shadow * shadow);
}

const mirrored: Vector = [0.5, 0.5, 0.5];
const reflection: Rgb = [0.5, 0.5, 0.5];

/** Adds the sky and the sun's glare, as rippled water mirrors them. */
function reflect({ colour, wetness }: Surface, weather: Weather, ray: Vector, x: number, y: number): void {
  const length = lengthOf(ray);
  mirrored[0] = ray[0] / length + 0.04 * noise(14 * x, 14 * y);
  mirrored[1] = ray[1] / length + 0.04 * noise(14 * x + 50, 14 * y);
  mirrored[2] = -ray[2] / length;
  weather.sky(reflection, mirrored);
  const { towardSun: sun } = weather;
  const offSun = (mirrored[0] - sun[0]) ** 2 + (mirrored[1] - sun[1]) ** 2 + (mirrored[2] - sun[2]) ** 2;
  const glare = (4 * weather.sunShare) / (1 + 150 * offSun);
  blend(colour, colour, reflection, wetness * (0.2 + 0.6 * (1 - mirrored[2]) ** 4), 1 + wetness * glare);
}

/** The mean height of the foliage in view around each pixel. */
function surroundingHeights({ view, nearness, colours, width: stride }: Stage): Float32Array {
  const { width, height } = view.camera;
  const heights = new Float32Array(width * height);
  const ray: Vector = [0, 0, 0];
  for (let row = 0; row < height; row++) {
    for (let column = 0; column < width; column++) {
      const at = SAMPLES * (row * stride + column);
      if (nearness[at] === 0 || colours[at] & SOLID) continue;
      heights[row * width + column] = view.eye[2] + view.ray(ray, column + 0.25, row + 0.25)[2] / nearness[at];
    }
  }
  return boxBlur(heights, view.camera, 3);
}

/** Lights what has been drawn, fills in the ground and the sky behind it, and averages the samples. */
export function render(stage: Stage, weather: Weather, ground: Ground): Rendering {
  const { view, nearness, colours } = stage;
  const { width, height, fx } = view.camera;
  const [, eyeY, eyeZ] = view.eye;
  const [red, green, blue, depths] = [0, 1, 2, 3].map(() => new Float32Array(width * height));
  const tags = new Uint16Array(width * height);
  const around = surroundingHeights(stage);
  const surface: Surface = { colour: [0.5, 0.5, 0.5], wetness: 0, tag: 0 };
  const ray: Vector = [0.5, 0.5, 0.5];
  const rayDown = view.axes.y[2] / view.camera.fy / SAMPLES;
  stage.skyShade.soften(1);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const row = Math.floor(pixel / width);
    const first = SAMPLES * (row * stage.width + pixel - row * width);
    view.ray(ray, pixel - row * width + 0.25, row + 0.25);
    const soilDepth = ray[2] < -1e-4 ? -eyeZ / ray[2] : Infinity;
    const covered = nearness[first] * soilDepth > 1;
    const depth = covered ? 1 / nearness[first] : soilDepth;
    const sun = depth < Infinity ? weather.sunAt(ray[0] * depth, eyeY + ray[1] * depth) : 1;

    const creviceM = CREVICE_M + weather.gloomM / 10 + (6 * depth) / fx;
    // From afar a pixel averages many leaves and gaps, so it is lit as its surroundings are.
    const merged = 0.9 * ramp(depth / fx, 0.008, 0.05);
    let r = 0;
    let g = 0;
    let b = 0;
    let open = 0;
    let litZ = -Infinity;
    let lit = 0;
    for (let sample = 0; sample < SAMPLES * SAMPLES; sample++) {
      const at = first + (sample >> 1) * stage.width + (sample & 1);
      if (!(nearness[at] * soilDepth > 1)) {
        open++;
        continue;
      }
      const packed = colours[at];
      let light = 1;
      if (!(packed & SOLID)) {
        const t = 1 / nearness[at];
        const trueZ = eyeZ + (ray[2] + (sample >> 1) * rayDown) * t;
        const z = mix(trueZ, around[pixel], merged);
        const below = Math.max(0, around[pixel] - z);
        if (Math.abs(z - litZ) > 2 * creviceM) {
          lit = lightAt(stage, weather, sun, ray[0] * t, eyeY + ray[1] * t, z);
          litZ = z;
        }
        light *= lit * (1 - (0.5 * below) / (below + creviceM));
      }
      r += (light * ((packed >> 20) & 1023)) / WHITE;
      g += (light * ((packed >> 10) & 1023)) / WHITE;
      b += (light * (1 - weather.shadeWarmth * (1 - light)) * (packed & 1023)) / WHITE;
    }
    surface.tag = 0;
    if (open > 0) {
      let light = open;
      if (soilDepth === Infinity) weather.sky(surface.colour, ray);
      else {
        const x = ray[0] * soilDepth;
        const y = eyeY + ray[1] * soilDepth;
        ground(surface, x, y, soilDepth / fx);
        if (surface.wetness > 0) reflect(surface, weather, ray, x, y);
        const z = merged * around[pixel];
        light *= lightAt(stage, weather, sun, x, y, z) * (1 - (0.4 * (around[pixel] - z)) / (around[pixel] + creviceM));
      }
      r += light * surface.colour[0];
      g += light * surface.colour[1];
      b += light * surface.colour[2];
    }
    const haze = depth < Infinity ? Math.min(0.7, depth / (depth + weather.hazeM)) : 0;
    const kept = (1 - haze) / (SAMPLES * SAMPLES);
    red[pixel] = r * kept + haze * weather.horizon[0];
    green[pixel] = g * kept + haze * weather.horizon[1];
    blue[pixel] = b * kept + haze * weather.horizon[2];
    depths[pixel] = depth < Infinity ? depth : Number.NaN;
    tags[pixel] = covered ? stage.tags[first] : surface.tag;
  }
  return { width, height, planes: [red, green, blue], depth: { width, height, data: depths }, tags };
}

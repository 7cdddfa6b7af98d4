import type { Random } from "../records/random.ts";
import type { Point } from "../records/raster.ts";
import { clamp } from "../records/statistics.ts";
import { boxBlur } from "./blur.ts";
import { blend, type Rgb } from "./colour.ts";
import type { Ground } from "./ground.ts";
import { noise } from "./noise.ts";
import { type Rendering, render } from "./render.ts";
import type { Knot, Stroke } from "./sprig.ts";
import { SAMPLES, Stage } from "./stage.ts";
import type { View } from "./view.ts";
import type { Weather } from "./weather.ts";

/** The share of each pixel that has been drawn on, softened over `radius` pixels. */
function coverage({ nearness, width: stride, view }: Stage, radius: number): Float32Array {
  const { width, height } = view.camera;
  const shares = new Float32Array(width * height);
  for (let at = 0; at < nearness.length; at++) {
    if (nearness[at] === 0) continue;
    shares[Math.floor(at / stride / SAMPLES) * width + Math.floor((at % stride) / SAMPLES)] += 1 / SAMPLES ** 2;
  }
  return radius ? boxBlur(shares, view.camera, radius) : shares;
}

function trace(stage: Stage, stroke: Stroke, place: (at: Knot["at"]) => Knot["at"], light = 1): void {
  stage.moveTo(...place(stroke[0].at), stroke[0].widthM);
  for (const { at, widthM, colour } of stroke.slice(1)) stage.lineTo(...place(at), widthM, colour, light);
}

/** Small plants over water. Each leaf casts its own shadow and mirror image, which a canopy's shade maps cannot hold. */
export class Pond {
  private readonly weather: Weather;
  private readonly plants: Stage;
  private readonly shadows: Stage;
  private readonly images: Stage;

  constructor(view: View, weather: Weather) {
    this.weather = weather;
    [this.plants, this.shadows, this.images] = [0, 1, 2].map(() => new Stage(view, weather.towardSun));
    for (const stage of [this.plants, this.shadows, this.images]) stage.solid = true;
  }

  /** Draws a plant and returns its points in the picture, which may lie outside it. */
  draw(strokes: Stroke[]): Point[] {
    const { towardSun: sun, sunShare, sunAt } = this.weather;
    const [rootX, rootY] = strokes[0][0].at;
    const light = 1 - sunShare + 1.2 * sunShare * sunAt(rootX, rootY);
    return strokes.flatMap((stroke) => {
      trace(this.plants, stroke, (at) => at, light);
      trace(this.shadows, stroke, ([x, y, z]) => [x - (z * sun[0]) / sun[2], y - (z * sun[1]) / sun[2], 0]);
      trace(this.images, stroke, ([x, y, z]) => [x + 0.06 * z * noise(40 * y, 60 * z), y, -z]);
      return stroke.map(({ at }) => this.plants.view.project(...at));
    });
  }

  render(ground: Ground, leaf: Rgb, random: Random): Rendering {
    const { view } = this.plants;
    const { width, height } = view.camera;
    const sunny = this.weather.sunShare > 0.2;
    const [shadows, images] = [coverage(this.shadows, sunny ? 0 : 2), coverage(this.images, random.int(2))];
    const darkness = sunny ? random.uniform(0.3, 0.9) : random.uniform(0, 0.4);
    const [mirroring, image] = [
      random.uniform(0.1, 0.9),
      blend([0, 0, 0], leaf, [0.3, 0.25, 0.2], random.next(), random.uniform(0.35, 0.7)),
    ];
    return render(this.plants, this.weather, (out, x, y, pixelM) => {
      ground(out, x, y, pixelM);
      const [column, row] = view.project(x, y, 0);
      const pixel = clamp(Math.floor(row), 0, height - 1) * width + clamp(Math.floor(column), 0, width - 1);
      const mirrored = Math.min(1, 1.5 * out.wetness) * mirroring * images[pixel];
      blend(out.colour, out.colour, image, mirrored, 1 - darkness * shadows[pixel]);
      out.wetness *= 1 - mirrored;
    });
  }
}

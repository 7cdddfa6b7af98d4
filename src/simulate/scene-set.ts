import { pixelsOf } from "../media/pixels.ts";
import type { Random } from "../records/random.ts";
import type { RgbImage, Size } from "../records/raster.ts";
import type { SeedlingView } from "../records/seedlings.ts";

/** Content by path, relative to the data set's folder and with forward slashes. */
export type Files = Record<string, Uint8Array | string>;

export interface SceneOrder {
  seed: number;
  split: "train" | "val";
  /** The file name without its extension. */
  name: string;
  size?: Size;
  /** Also write the scene's rig file, and its depth where it has any. */
  geometry: boolean;
  view?: SeedlingView;
}

/** One kind of simulated data set. */
export interface SceneSet {
  /** The files that describe the whole set, such as its classes. */
  header: Files;
  scene(order: SceneOrder): Promise<Files>;
}

/** Compressed as cameras and messaging apps do, from barely to visibly. */
export function encodeJpeg(image: RgbImage, random: Random): Promise<Buffer> {
  return pixelsOf(image)
    .jpeg({ quality: 70 + random.int(27), chromaSubsampling: random.pick(["4:2:0", "4:4:4"]) })
    .toBuffer();
}

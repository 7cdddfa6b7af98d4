// The real photos that the bundled segmenter learns from, with model-labelled outlines. See models/paddy-seg.md.
import { join } from "node:path";
import sharp from "sharp";
import { paintShape } from "../src/datasets/paint.ts";
import { readPhoto } from "../src/media/photo.ts";
import { pixelsOf } from "../src/media/pixels.ts";
import { BACKGROUND, IGNORE, LODGED, UPRIGHT } from "../src/records/classes.ts";
import type { Random } from "../src/records/random.ts";
import { type Mask, type Point, type RgbImage, type Size, scaleSize } from "../src/records/raster.ts";

/** x and y in turn, in hundredths of the photo. */
type Outline = [classIndex: number, ...corners: number[]];
const above = (y: number): Outline => [BACKGROUND, 0, 0, 100, 0, 100, y, 0, y];

/** What no outline covers is ignored. Later outlines paint over earlier ones. */
// biome-ignore format: one outline a line
export const TRAINING_PHOTOS: Record<string, Outline[]> = {
  "standing/commons-heading.jpg": [
    above(9),
    [UPRIGHT, 0, 12, 100, 12, 100, 80, 75, 88, 45, 92, 45, 100, 0, 100],
  ],
  "standing/jp-from-above.jpg": [
    [BACKGROUND, 0, 0, 100, 0, 100, 27, 66, 20, 0, 16],
    [UPRIGHT, 0, 34, 25, 34, 24, 62, 13, 76, 0, 77],
    [UPRIGHT, 0, 81, 27, 82, 28, 100, 0, 100],
    [UPRIGHT, 42, 36, 100, 37, 100, 100, 76, 100, 76, 92, 86, 90, 84, 80, 64, 78, 50, 56],
    [BACKGROUND, 29, 25, 32, 25, 48, 58, 62, 82, 80, 84, 80, 88, 72, 92, 72, 100, 31, 100, 30, 78, 22, 78, 29, 62],
  ],
  "standing/jp-green-road-1.jpg": [
    above(49),
    [UPRIGHT, 0, 58, 29, 57, 20, 76, 8, 96, 0, 100],
    [UPRIGHT, 55, 53, 100, 53, 100, 63, 75, 59],
    [BACKGROUND, 37, 51, 41, 51, 68, 59, 100, 68, 100, 100, 14, 100, 30, 66],
  ],
  "standing/jp-green-egret.jpg": [
    [UPRIGHT, 0, 20, 100, 20, 100, 100, 0, 100],
    [IGNORE, 20, 14, 48, 14, 52, 41, 66, 41, 99, 62, 84, 68, 78, 84, 66, 84, 62, 66, 40, 44, 40, 26, 20, 26],
    [BACKGROUND, 50, 46, 62, 44, 92, 60, 72, 61, 58, 58],
  ],
  "standing/jp-ripe-2.jpg": [
    above(56),
    [UPRIGHT, 0, 58, 99, 59, 86, 70, 64, 72, 54, 76, 0, 76],
    [BACKGROUND, 0, 82, 56, 81, 68, 75, 88, 73, 100, 64, 100, 100, 0, 100],
  ],
  "stubble/jp-regrowth-bales.jpg": [
    above(38),
    [BACKGROUND, 0, 62, 100, 56, 100, 100, 0, 100],
  ],
  "transplanted/jp-rows.jpg": [
    above(59),
    [BACKGROUND, 0, 69, 100, 69, 100, 100, 0, 100],
  ],
};

/** Squares of stalks seen from the side, as left, top and side in hundredths of the photo's height. */
const STALK_WALLS: [photo: string, left: number, top: number, side: number][] = [
  ["standing/commons-heading.jpg", 0, 46, 34],
  ["standing/commons-heading.jpg", 70, 44, 34],
  ["standing/commons-heading.jpg", 5, 55, 45],
  ["standing/jp-green-egret.jpg", 0, 48, 50],
];

export interface View {
  image: RgbImage;
  mask: Mask;
}

/** A part of a photo at a random scale. It leans to the lower part, where the land is. */
export async function photoView(folder: string, name: string, most: Size, random: Random): Promise<View> {
  const { image: photo } = await readPhoto(join(folder, name));
  const longSide = Math.max(photo.width, photo.height);
  const whole = scaleSize(photo, random.logUniform(420, Math.max(640, 0.7 * longSide)) / longSide);
  const size = { width: Math.min(most.width, whole.width), height: Math.min(most.height, whole.height) };
  const left = random.int(whole.width - size.width + 1);
  const top = Math.round((whole.height - size.height) * random.next() ** 0.4);
  const mask = { ...size, data: new Uint8Array(size.width * size.height).fill(IGNORE) };
  for (const [classIndex, ...corners] of TRAINING_PHOTOS[name]) {
    const points = Array.from(
      { length: corners.length / 2 },
      (_, i): Point => [(corners[2 * i] * whole.width) / 100 - left, (corners[2 * i + 1] * whole.height) / 100 - top],
    );
    await paintShape(mask, { label: "", kind: "polygon", points }, classIndex, name);
  }
  const data = await pixelsOf(photo)
    .resize({ ...whole, fit: "fill" })
    .extract({ left, top, ...size })
    .raw()
    .toBuffer();
  return { image: { ...size, data }, mask };
}

/** Real stalks, turned on their side. Without them, looking real would itself mean "not lodged". */
export async function turnedStalks(folder: string, random: Random): Promise<View> {
  const [name, ...square] = random.pick(STALK_WALLS);
  const { image: photo } = await readPhoto(join(folder, name));
  const [left, top, side] = square.map((share) => Math.floor((share * photo.height) / 100));
  const [scaled, turnDeg] = [Math.round(random.uniform(300, 460)), random.pick([-1, 1]) * random.uniform(65, 95)];
  const wall = await pixelsOf(photo).extract({ left, top, width: side, height: side }).resize(scaled).png().toBuffer();
  const size = scaleSize({ width: scaled, height: scaled }, 0.72);
  const { data: turned, info } = await sharp(wall).rotate(turnDeg).png().toBuffer({ resolveWithObject: true });
  const inset = Math.floor((info.width - size.width) / 2);
  const data = await sharp(turned)
    .extract({ left: inset, top: inset, ...size })
    .removeAlpha()
    .raw()
    .toBuffer();
  return { image: { ...size, data }, mask: { ...size, data: new Uint8Array(size.width * size.height).fill(LODGED) } };
}

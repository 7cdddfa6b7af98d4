import { join } from "node:path";
import sharp from "sharp";
import { Random } from "../../src/records/random.ts";

export const SIZE = { width: 192, height: 128 };

/** A speckled picture that is red on the left and blue on the right, which any model can learn in a few steps. */
export function twoColours(seed) {
  const random = new Random(seed);
  const { width, height } = SIZE;
  const blocks = Array.from({ length: 96 }, () => random.uniform(0, 70));
  const data = new Uint8Array(3 * width * height).map((_, i) => {
    const [x, y] = [Math.floor(i / 3) % width, Math.floor(i / 3 / width)];
    return (i % 3 === (x < width / 2 ? 0 : 2) ? 130 : 20) + blocks[12 * (y >> 4) + (x >> 4)] + random.uniform(0, 40);
  });
  return sharp(data, { raw: { ...SIZE, channels: 3 } }).jpeg();
}

export const writePhotos = (folder, names) =>
  Promise.all(names.map((name, seed) => twoColours(seed).toFile(join(folder, name))));

export const stroke = (id, label, x, widthPx = 6) => ({
  id,
  label,
  kind: "stroke",
  widthPx,
  points: [
    [x, 30],
    [x, 100],
  ],
});

import { type Mask, type Size, scaleSize } from "./raster.ts";

/** `size`, scaled down if its long side is over `longSidePx`. */
export const fitWithin = (size: Size, longSidePx: number): Size =>
  scaleSize(size, Math.min(1, longSidePx / Math.max(size.width, size.height)));

/** Each pixel takes the value under its centre, since classes cannot be averaged. */
export function resizeMask(mask: Mask, { width, height }: Size): Mask {
  if (width === mask.width && height === mask.height) return mask;
  const columns = Int32Array.from({ length: width }, (_, x) => ((x + 0.5) * mask.width) / width);
  const data = new Uint8Array(width * height);
  for (let y = 0; y < height; y++) {
    const row = Math.floor(((y + 0.5) * mask.height) / height) * mask.width;
    for (let x = 0; x < width; x++) data[y * width + x] = mask.data[row + columns[x]];
  }
  return { width, height, data };
}

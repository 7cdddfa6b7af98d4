import type { Size } from "../records/raster.ts";

/** The mean over a square of side 2 · `radius` + 1 around each value, with the border repeated. */
export function boxBlur(values: Float32Array, { width, height }: Size, radius: number): Float32Array {
  const result = new Float32Array(values.length);
  const columns = new Float64Array(width);
  const area = (2 * radius + 1) ** 2;
  for (let y = -radius - 1; y < radius; y++) {
    const row = Math.min(height - 1, Math.max(0, y)) * width;
    for (let x = 0; x < width; x++) columns[x] += values[row + x];
  }
  for (let y = 0; y < height; y++) {
    const entering = Math.min(height - 1, y + radius) * width;
    const leaving = Math.max(0, y - radius - 1) * width;
    for (let x = 0; x < width; x++) columns[x] += values[entering + x] - values[leaving + x];
    let total = 0;
    for (let x = -radius - 1; x < radius; x++) total += columns[Math.min(width - 1, Math.max(0, x))];
    for (let x = 0; x < width; x++) {
      total += columns[Math.min(width - 1, x + radius)] - columns[Math.max(0, x - radius - 1)];
      result[y * width + x] = total / area;
    }
  }
  return result;
}

import type { Roi } from "../geometry/rig.ts";
import { IGNORE } from "../records/classes.ts";
import type { Mask, Size } from "../records/raster.ts";

/** The part of a grid that counts, in its own cells. The edges may run through cells. */
export interface Window {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export const wholeWindow = ({ width, height }: Size): Window => ({ left: 0, top: 0, right: width, bottom: height });

/** A region of interest in `source`, on a grid that is stretched over it. */
export function windowOf({ x, y, width, height }: Roi, source: Size, grid: Size): Window {
  const [across, down] = [grid.width / source.width, grid.height / source.height];
  return { left: x * across, top: y * down, right: (x + width) * across, bottom: (y + height) * down };
}

export const inWindow = ({ left, top, right, bottom }: Window, x: number, y: number): boolean =>
  x > left && x <= right && y > top && y <= bottom;

/** The mask with `IGNORE` in every cell whose centre is outside the window. */
export function ignoreOutside({ width, height, data }: Mask, window: Window): Mask {
  const kept = new Uint8Array(data.length).fill(IGNORE);
  const [left, right] = [Math.round(window.left), Math.round(window.right)];
  for (let y = Math.round(window.top); y < Math.round(window.bottom); y++) {
    kept.set(data.subarray(y * width + left, y * width + right), y * width + left);
  }
  return { width, height, data: kept };
}

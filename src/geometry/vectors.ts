import type { Point } from "../records/raster.ts";

export const minus = (a: Point, b: Point): Point => [a[0] - b[0], a[1] - b[1]];
export const scaled = (a: Point, factor: number): Point => [a[0] * factor, a[1] * factor];
/** `from` + `times` · `step`. */
export const moved = (from: Point, step: Point, times = 1): Point => [
  from[0] + times * step[0],
  from[1] + times * step[1],
];
export const dot = (a: Point, b: Point): number => a[0] * b[0] + a[1] * b[1];
export const cross = (a: Point, b: Point): number => a[0] * b[1] - a[1] * b[0];
export const norm = (a: Point): number => Math.sqrt(dot(a, a));
export const distance = (a: Point, b: Point): number => Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2);

/** `a` or its opposite, whichever points the way of `guide`. */
export const facing = (a: Point, guide: Point): Point => (dot(a, guide) < 0 ? scaled(a, -1) : a);

/** The parts of `offset` along `step` and at a right angle to it, both in steps. */
export function inSteps(offset: Point, step: Point): [along: number, aside: number] {
  const square = dot(step, step);
  return [dot(offset, step) / square, cross(step, offset) / square];
}

export function centroid(points: readonly Point[]): Point {
  const total = points.reduce((sum, point) => moved(sum, point), [0, 0]);
  return scaled(total, 1 / points.length);
}

/** The unit direction that the vectors share, when a vector and its opposite mean the same. */
export function sharedAxis(vectors: readonly Point[]): Point {
  const [cos, sin] = centroid(vectors.map(([x, y]) => [x * x - y * y, 2 * x * y]));
  const angle = Math.atan2(sin, cos) / 2;
  return [Math.cos(angle), Math.sin(angle)];
}

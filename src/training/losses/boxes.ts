import { relu } from "../../graph/activations.ts";
import { add, atan, div, max, min, mul, square, sub } from "../../graph/arithmetic.ts";
import { elementCount, input, type Shape, stopGradient, type Tensor } from "../../graph/tensor.ts";
import type { BoxMaps } from "../../networks/network.ts";
import type { Box } from "../../records/box.ts";

const TINY = 1e-6;
const FIELDS = ["x", "y", "width", "height"] as const;

/** Complete IoU, from −1.5 to 1: the IoU, less the centres' distance and the difference in aspect. */
export function completeIou(a: BoxMaps, b: BoxMaps): Tensor {
  const axis = (centre: "x" | "y", side: "width" | "height") => {
    const [[aLow, aHigh], [bLow, bHigh]] = [a, b].map((box) =>
      [-0.5, 0.5].map((k) => add(box[centre], mul(box[side], k))),
    );
    return {
      shared: relu(sub(min(aHigh, bHigh), max(aLow, bLow))),
      span: square(sub(max(aHigh, bHigh), min(aLow, bLow))),
      apart: square(sub(a[centre], b[centre])),
    };
  };
  const [across, down] = [axis("x", "width"), axis("y", "height")];
  const overlap = mul(across.shared, down.shared);
  const iou = div(overlap, sub(add(mul(a.width, a.height), mul(b.width, b.height)), overlap));
  const distance = div(add(across.apart, down.apart), add(across.span, down.span));
  const [aAspect, bAspect] = [a, b].map(({ width, height }) => atan(div(width, add(height, TINY))));
  const aspect = mul(square(sub(aAspect, bAspect)), 4 / Math.PI ** 2);
  const balance = stopGradient(div(aspect, add(sub(aspect, iou), 1 + TINY)));
  return sub(iou, add(distance, mul(balance, aspect)));
}

/** For each cell, the true box that it should predict and how much that counts. */
export function boxTargets(prefix: string, shape: Shape) {
  const [x, y, width, height, weight] = [...FIELDS, "weight"].map((field) => input(`${prefix}.${field}`, shape));
  return {
    boxes: { x, y, width, height },
    weight,
    /** New, empty maps. Cells without a box hold a unit one, which keeps the IoU finite. */
    start() {
      const maps = FIELDS.map(() => new Float32Array(elementCount(shape)).fill(1));
      const weights = new Float32Array(elementCount(shape));
      return {
        weights,
        feeds: {
          ...Object.fromEntries(FIELDS.map((field, i) => [`${prefix}.${field}`, maps[i]])),
          [`${prefix}.weight`]: weights,
        },
        assign(cell: number, box: Box, strength: number) {
          for (const [i, field] of FIELDS.entries()) maps[i][cell] = box[field];
          weights[cell] = strength;
        },
      };
    },
  };
}

/** Calls `visit` for each cell of a square map that a box touches. */
export function forCellsIn(
  box: Box,
  stride: number,
  cells: number,
  visit: (column: number, row: number) => void,
): void {
  const range = (centre: number, side: number) => [
    Math.max(0, Math.floor((centre - side / 2) / stride)),
    Math.min(cells - 1, Math.floor((centre + side / 2) / stride)),
  ];
  const [[left, right], [top, bottom]] = [range(box.x, box.width), range(box.y, box.height)];
  for (let row = top; row <= bottom; row++) for (let column = left; column <= right; column++) visit(column, row);
}

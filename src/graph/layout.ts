import { DATA_TYPES } from "./onnx.ts";
import {
  type ElementType,
  elementCount,
  integers,
  node,
  type Shape,
  sameShape,
  shapeError,
  type Tensor,
} from "./tensor.ts";

/** One side may be −1, for whatever is left. */
export function reshape(x: Tensor, sides: Shape): Tensor {
  const shape = sides.map((side) => (side < 0 ? elementCount(x.shape) / -elementCount(sides) : side));
  if (elementCount(shape) !== elementCount(x.shape) || !shape.every(Number.isInteger)) {
    throw shapeError("reshape", x.shape, sides);
  }
  if (sameShape(shape, x.shape)) return x;
  return node("Reshape", [x, integers(shape)], shape, { gradient: (dy) => [reshape(dy, x.shape)] });
}

export const flatten = (x: Tensor): Tensor => reshape(x, [-1]);

export function transpose(x: Tensor, perm: readonly number[]): Tensor {
  const [shape, inverse] = [perm.map((axis) => x.shape[axis]), perm.map((_, axis) => perm.indexOf(axis))];
  return node("Transpose", [x], shape, { attributes: { perm }, gradient: (dy) => [transpose(dy, inverse)] });
}

export function concat(parts: Tensor[], axis: number): Tensor {
  if (parts.length === 1) return parts[0];
  const starts = [0];
  for (const { shape } of parts) {
    if (!sameShape(shape.with(axis, 0), parts[0].shape.with(axis, 0)))
      throw shapeError("concat", parts[0].shape, shape);
    starts.push(starts[starts.length - 1] + shape[axis]);
  }
  return node("Concat", parts, parts[0].shape.with(axis, starts[parts.length]), {
    attributes: { axis },
    gradient: (dy) => parts.map((_, i) => slice(dy, axis, starts[i], starts[i + 1])),
  });
}

export function slice(x: Tensor, axis: number, start: number, end: number): Tensor {
  if (start === 0 && end === x.shape[axis]) return x;
  const none = x.shape.map(() => 0);
  return node("Slice", [x, integers([start]), integers([end]), integers([axis])], x.shape.with(axis, end - start), {
    gradient: (dy) => [pad(dy, none.with(axis, start), none.with(axis, x.shape[axis] - end))],
  });
}

/** Adds zeros before and after on each axis. A negative count cuts instead. */
export function pad(x: Tensor, before: readonly number[], after: readonly number[]): Tensor {
  if (![...before, ...after].some(Boolean)) return x;
  const shape = x.shape.map((side, axis) => side + before[axis] + after[axis]);
  const negated = (counts: readonly number[]) => counts.map((count) => -count);
  return node("Pad", [x, integers([...before, ...after])], shape, {
    gradient: (dy) => [pad(dy, negated(before), negated(after))],
  });
}

/** [N, r·r·C, H, W] to [N, C, r·H, r·W]: each cell's channels become its r × r pixels. */
export function depthToSpace(x: Tensor, blocksize: number): Tensor {
  const [n, c, h, w] = x.shape;
  return node("DepthToSpace", [x], [n, c / blocksize ** 2, h * blocksize, w * blocksize], {
    attributes: { blocksize },
    gradient: (dy) => [node("SpaceToDepth", [dy], x.shape, { attributes: { blocksize } })],
  });
}

export function cast(x: Tensor, type: ElementType = "float32"): Tensor {
  return x.type === type ? x : node("Cast", [x], x.shape, { attributes: { to: DATA_TYPES[type] }, type });
}

import { cast, reshape, transpose } from "./layout.ts";
import { elementCount, integers, node, type Shape, sameShape, scalar, shapeError, type Tensor } from "./tensor.ts";

type Operand = Tensor | number;

const tensor = (x: Operand): Tensor => (typeof x === "number" ? scalar(x) : x);
const widened = (shape: Shape, rank: number): Shape => [...Array(rank - shape.length).fill(1), ...shape];

function broadcastShape(op: string, a: Shape, b: Shape): Shape {
  const rank = Math.max(a.length, b.length);
  const [left, right] = [widened(a, rank), widened(b, rank)];
  if (left.some((side, i) => side !== right[i] && side !== 1 && right[i] !== 1)) throw shapeError(op, a, b);
  return left.map((side, i) => Math.max(side, right[i]));
}

/** Undoes broadcasting: sums `dy` over the axes on which `shape` was repeated. */
function sumTo(dy: Tensor, shape: Shape): Tensor {
  const axes = widened(shape, dy.shape.length).flatMap((side, axis) => (side === dy.shape[axis] ? [] : [axis]));
  return reshape(sum(dy, axes), shape);
}

function binary(op: string, gradient: (dy: Tensor, a: Tensor, b: Tensor, y: Tensor) => [Tensor, Tensor]) {
  return (left: Operand, right: Operand): Tensor => {
    const [a, b] = [tensor(left), tensor(right)];
    return node(op, [a, b], broadcastShape(op, a.shape, b.shape), {
      gradient: (dy, y) => gradient(dy, a, b, y).map((each, i) => sumTo(each, [a, b][i].shape)),
    });
  };
}

/** 1 where the comparison holds, else 0. No gradient passes. */
function comparison(op: string) {
  return (left: Operand, right: Operand): Tensor => {
    const [a, b] = [tensor(left), tensor(right)];
    return cast(node(op, [a, b], broadcastShape(op, a.shape, b.shape), { type: "bool" }));
  };
}

export const equal = comparison("Equal");
export const greater = comparison("Greater");

/** The gradient of `min` and `max`: all of it goes to the operand that was chosen. */
function toChosen(dy: Tensor, a: Tensor, _b: Tensor, y: Tensor): [Tensor, Tensor] {
  const toA = mul(dy, equal(y, a));
  return [toA, sub(dy, toA)];
}

type Binary = (a: Operand, b: Operand) => Tensor;
export const add: Binary = binary("Add", (dy) => [dy, dy]);
export const sub: Binary = binary("Sub", (dy) => [dy, neg(dy)]);
export const mul: Binary = binary("Mul", (dy, a, b) => [mul(dy, b), mul(dy, a)]);
export const div: Binary = binary("Div", (dy, _, b, y) => [div(dy, b), neg(mul(div(dy, b), y))]);
export const min: Binary = binary("Min", toChosen);
export const max: Binary = binary("Max", toChosen);

export function unary(op: string, gradient: (dy: Tensor, x: Tensor, y: Tensor) => Tensor) {
  return (x: Tensor): Tensor => node(op, [x], x.shape, { gradient: (dy, y) => [gradient(dy, x, y)] });
}

type Unary = (x: Tensor) => Tensor;
export const neg: Unary = unary("Neg", (dy) => neg(dy));
export const exp: Unary = unary("Exp", (dy, _, y) => mul(dy, y));
export const log: Unary = unary("Log", (dy, x) => div(dy, x));
export const sqrt: Unary = unary("Sqrt", (dy, _, y) => div(dy, mul(y, 2)));
export const atan: Unary = unary("Atan", (dy, x) => div(dy, add(square(x), 1)));
export const square: Unary = (x) => mul(x, x);

const allAxes = (x: Tensor): number[] => x.shape.map((_, axis) => axis);
const reduced = (shape: Shape, axes: readonly number[]): Shape => shape.map((n, axis) => (axes.includes(axis) ? 1 : n));

/** Like the other reductions, keeps the reduced axes, with length 1. */
export function sum(x: Tensor, axes: readonly number[] = allAxes(x)): Tensor {
  const shape = reduced(x.shape, axes);
  if (sameShape(shape, x.shape)) return x;
  // The runtime is fast only on one run of neighbouring axes, so the last run goes first.
  const split = axes.findLastIndex((axis, i) => i > 0 && axis !== axes[i - 1] + 1);
  if (split > 0) return sum(sum(x, axes.slice(split)), axes.slice(0, split));
  return node("ReduceSum", [x, integers(axes)], shape, { gradient: (dy) => [expand(dy, x.shape)] });
}

export function mean(x: Tensor, axes: readonly number[] = allAxes(x)): Tensor {
  const shape = reduced(x.shape, axes);
  const share = elementCount(shape) / elementCount(x.shape);
  return node("ReduceMean", [x], shape, { attributes: { axes }, gradient: (dy) => [expand(mul(dy, share), x.shape)] });
}

/** Equal maxima share the gradient. */
export function amax(x: Tensor, axes: readonly number[]): Tensor {
  return node("ReduceMax", [x], reduced(x.shape, axes), {
    attributes: { axes },
    gradient: (dy, y) => {
      const winners = equal(x, y);
      return [mul(winners, div(dy, sum(winners, axes)))];
    },
  });
}

export function expand(x: Tensor, shape: Shape): Tensor {
  if (sameShape(x.shape, shape)) return x;
  return node("Expand", [x, integers(shape)], shape, { gradient: (dy) => [sumTo(dy, x.shape)] });
}

/** Swaps the last two axes. The runtime folds this into a `matmul` that follows. */
export function transposed(x: Tensor): Tensor {
  const axes = allAxes(x);
  return transpose(x, [...axes.slice(0, -2), ...axes.slice(-2).reverse()]);
}

/** Over the last two axes, broadcasting the others. */
export function matmul(a: Tensor, b: Tensor): Tensor {
  const [[rows, inner], [otherInner, columns]] = [a.shape.slice(-2), b.shape.slice(-2)];
  if (inner !== otherInner) throw shapeError("matmul", a.shape, b.shape);
  const batch = broadcastShape("matmul", a.shape.slice(0, -2), b.shape.slice(0, -2));
  return node("MatMul", [a, b], [...batch, rows, columns], {
    gradient: (dy) => [sumTo(matmul(dy, transposed(b)), a.shape), sumTo(matmul(transposed(a), dy), b.shape)],
  });
}

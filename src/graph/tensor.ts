export type Shape = readonly number[];
export type Data = Float32Array | Uint16Array | BigInt64Array | Int32Array | Int8Array | Uint8Array;
export type ElementType = "float32" | "float16" | "int64" | "int32" | "int8" | "uint8" | "bool";

/** Whole numbers are written as ONNX integers. A float attribute says so. */
export type Attribute = number | readonly number[] | string | { float: number };

/** The gradient for each input, given the gradient `dy` of the output `y`. Unused ones never reach a graph. */
export type Gradient = (dy: Tensor, y: Tensor) => (Tensor | undefined)[];

/** A symbolic value with a static shape: a named input, a constant, or the result of one ONNX operator. */
export interface Tensor {
  readonly shape: Shape;
  readonly type: ElementType;
  readonly inputs: readonly (Tensor | undefined)[];
  readonly name?: string;
  readonly data?: Data;
  readonly op?: string;
  readonly attributes?: Readonly<Record<string, Attribute>>;
  /** Which of the operator's outputs this is, when it is not the first. */
  readonly output?: number;
  readonly gradient?: Gradient;
  /** Where the gradient flows, when that is not to `inputs`: a composite states one gradient for all its steps. */
  readonly sources?: readonly Tensor[];
}

export const elementCount = (shape: Shape): number => shape.reduce((product, side) => product * side, 1);

export const sameShape = (a: Shape, b: Shape): boolean => a.length === b.length && a.every((side, i) => side === b[i]);

export function shapeError(what: string, ...shapes: Shape[]): Error {
  return new Error(`${what}: ${shapes.map((shape) => `[${shape.join(", ")}]`).join(" and ")} do not fit`);
}

export function input(name: string, shape: Shape, type: ElementType = "float32"): Tensor {
  return { name, shape, type, inputs: [] };
}

export function constant(values: ArrayLike<number>, shape: Shape = [values.length]): Tensor {
  return { data: Float32Array.from(values), shape, type: "float32", inputs: [] };
}

export function integers(values: readonly number[]): Tensor {
  return { data: BigInt64Array.from(values, BigInt), shape: [values.length], type: "int64", inputs: [] };
}

export const scalar = (value: number): Tensor => constant([value], []);

export function node(
  op: string,
  inputs: (Tensor | undefined)[],
  shape: Shape,
  rest: Partial<Pick<Tensor, "attributes" | "gradient" | "type" | "output">> = {},
): Tensor {
  return { op, inputs, shape, type: inputs[0]?.type ?? "float32", ...rest };
}

/** The value `y`, differentiated with respect to `sources` by `gradient` instead of step by step. */
export function withGradient(y: Tensor, sources: Tensor[], gradient: Gradient): Tensor {
  return { ...y, sources, gradient };
}

export function stopGradient(x: Tensor): Tensor {
  return node("Identity", [x], x.shape);
}

/** Everything that `roots` depend on through `edges`, each after its dependencies. */
export function dependencyOrder(
  roots: readonly Tensor[],
  edges: (tensor: Tensor) => readonly (Tensor | undefined)[] = (tensor) => tensor.inputs,
): Tensor[] {
  const order = new Set<Tensor>();
  // A stack of our own: a training graph is deeper than the call stack.
  const stack = roots.toReversed();
  while (stack.length > 0) {
    const top = stack[stack.length - 1];
    const waiting = order.has(top) ? undefined : edges(top).find((source) => source && !order.has(source));
    if (waiting) {
      stack.push(waiting);
    } else {
      order.add(top);
      stack.pop();
    }
  }
  return [...order];
}

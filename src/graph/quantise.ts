import { floats } from "./fold.ts";
import { rewrite } from "./rewrite.ts";
import { constant, type Data, dependencyOrder, type ElementType, node, scalar, type Tensor } from "./tensor.ts";

/** What calibration found of an activation: its least and greatest value, and each channel's mean. */
export interface Spread {
  low: number;
  high: number;
  means: number[];
}

const CLAMPS = ["Relu", "Clip"];
const JOINS = ["Add", "Mul", "Concat"];
/** These only move values about, so their output keeps their input's scale. */
const MOVES = ["Resize", "MaxPool"];

/**
 * The activations of a folded graph that become bytes, in an order that does not depend on the picture's size: those
 * up to and including `ends`. What comes after stays in float.
 */
export function quantisedActivations(ends: Tensor[]): Tensor[] {
  const trunk = dependencyOrder(ends);
  const users = new Map<Tensor | undefined, Tensor[]>();
  for (const tensor of trunk)
    for (const source of tensor.inputs) users.set(source, [...(users.get(source) ?? []), tensor]);
  const chosen = new Set<Tensor>();
  for (const tensor of trunk) {
    const { op = "", inputs } = tensor;
    const next = users.get(tensor) ?? [];
    const feedsConvolution = next.some((user) => user.op === "Conv" && user.inputs[0] === tensor);
    const hasByteKernel =
      [...JOINS, ...MOVES, "Sigmoid"].includes(op) && inputs.some((source) => source && chosen.has(source));
    // The runtime applies a clamp as part of the rounding before it.
    const onlyClamped = next.length === 1 && CLAMPS.includes(next[0].op ?? "");
    if (feedsConvolution || ((op === "Conv" || CLAMPS.includes(op) || hasByteKernel) && !onlyClamped))
      chosen.add(tensor);
  }
  return [...chosen];
}

const stored = (data: Data, type: ElementType, shape: readonly number[]): Tensor => ({ data, type, shape, inputs: [] });

function dequantised(values: Tensor, scale: Tensor, zero: Tensor): Tensor {
  const attributes = scale.shape.length > 0 ? { axis: 0 } : undefined;
  return node("DequantizeLinear", [values, scale, zero], values.shape, { type: "float32", attributes });
}

/** Signed bytes with a scale for each filter, and the bias in the units of their products with the input. */
function quantisedConvolution(conv: Tensor, inputScale: number, levels: number, means: number[] = []): Tensor {
  const [x, weight, bias] = conv.inputs;
  const [values, shape, filters] = [floats(weight), weight?.shape ?? [], conv.shape[1]];
  const size = values.length / filters;
  const scales = Float32Array.from({ length: filters }, (_, f) => {
    const largest = values
      .subarray(f * size, (f + 1) * size)
      .reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    // The second term keeps the bias of a filter that has all but died within 32 bits.
    return Math.max(largest / levels, Math.abs(bias ? floats(bias)[f] : 0) / inputScale / 2 ** 30, 1e-12);
  });
  const bytes = new Int8Array(values.length).map((_, i) => Math.round(values[i] / scales[Math.floor(i / size)]));
  const inputs = [
    x,
    dequantised(stored(bytes, "int8", shape), constant(scales), stored(new Int8Array(filters), "int8", [filters])),
  ];
  if (bias) {
    const units = scales.map((scale) => scale * inputScale);
    // Rounding a filter shifts its mean response. The bias takes that back.
    const [depth, taps] = [shape[1], shape[2] * shape[3]];
    const whole = Int32Array.from(floats(bias), (value, f) => {
      let shift = 0;
      for (let c = 0, at = f * size; c < depth; c++) {
        const mean = means[conv.attributes?.group === 1 ? c : f] ?? 0;
        for (const end = at + taps; at < end; at++) shift += mean * (bytes[at] * scales[f] - values[at]);
      }
      return Math.round((value - shift) / units[f]);
    });
    inputs.push(
      dequantised(
        stored(whole, "int32", [filters]),
        constant(units),
        stored(new Int32Array(filters), "int32", [filters]),
      ),
    );
  }
  return { ...conv, inputs };
}

/** The standard quantise–dequantise form. `levels` is the largest weight: 127, or 63 where products would overflow. */
export function quantise<Name extends string>(
  outputs: Record<Name, Tensor>,
  spreads: Map<Tensor | undefined, Spread>,
  levels: number,
): Record<Name, Tensor> {
  return rewrite(outputs, (tensor, original) => {
    const [source] = tensor.inputs;
    const given = source?.op === "DequantizeLinear" ? source.inputs : undefined;
    const means = spreads.get(original.inputs[0])?.means;
    const y = tensor.op === "Conv" && given ? quantisedConvolution(tensor, floats(given[1])[0], levels, means) : tensor;
    const spread = spreads.get(original);
    if (!spread) return y;
    const low = Math.min(0, spread.low);
    const step = (Math.max(0, spread.high) - low) / 255 || 1;
    const own = [scalar(step), stored(Uint8Array.of(Math.round(-low / step)), "uint8", [])];
    const [scale = own[0], zero = own[1]] = given && MOVES.includes(tensor.op ?? "") ? given.slice(1) : own;
    return dequantised(node("QuantizeLinear", [y, scale, zero], y.shape, { type: "uint8" }), scale, zero);
  });
}

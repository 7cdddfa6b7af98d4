import { mul } from "./arithmetic.ts";
import { floats } from "./fold.ts";
import { rewrite } from "./rewrite.ts";
import { constant, dependencyOrder, sameShape, type Tensor } from "./tensor.ts";

// An activation in bytes has one step for all its channels, so its weak channels drown. Dividing a channel by a number
// where it is made, and multiplying the weights that read it, changes no result and lets each use the whole range.

/** f(s · x) = s · f(x), channel by channel. */
const keepsScale = ({ op = "", inputs, shape }: Tensor): boolean =>
  ["Relu", "Resize", "MaxPool"].includes(op) || (op === "Add" && inputs.every((x) => x && sameShape(x.shape, shape)));

/** The activations up to `ends` that can be rescaled, in groups that must share their scales, by their first weight's name. */
export function scalableGroups(ends: Tensor[]): Map<string, Tensor[]> {
  const trunk = dependencyOrder(ends).filter(({ data }) => !data);
  const groupOf = new Map<Tensor | undefined, Tensor[]>();
  const fixed = new Set(ends);
  for (const tensor of trunk) {
    const sources = tensor.inputs.filter((source): source is Tensor => groupOf.has(source));
    const joined = keepsScale(tensor) ? [...new Set(sources.flatMap((source) => groupOf.get(source) ?? []))] : [];
    const group = [...joined, tensor];
    for (const member of group) groupOf.set(member, group);
    if (tensor.op !== "Conv" && !keepsScale(tensor)) for (const each of [tensor, ...sources]) fixed.add(each);
  }
  const free = [...new Set(groupOf.values())].filter((group) => !group.some((member) => fixed.has(member)));
  return new Map(
    free.flatMap((group) => {
      const name = group[0].inputs[1]?.name;
      return name ? [[name, group]] : [];
    }),
  );
}

function rescaledConvolution(conv: Tensor, from?: number[], to?: number[]): Tensor {
  const [x, weight, bias] = conv.inputs;
  if (!weight || !(from || to)) return conv;
  const [filters, depth, ...kernel] = weight.shape;
  const [taps, data] = [kernel[0] * kernel[1], floats(weight).slice()];
  for (let f = 0, at = 0; f < filters; f++) {
    for (let c = 0; c < depth; c++) {
      const gain = (from?.[conv.attributes?.group === 1 ? c : f] ?? 1) / (to?.[f] ?? 1);
      for (const end = at + taps; at < end; at++) data[at] *= gain;
    }
  }
  const offsets = bias ? [constant(floats(bias).map((value, f) => value / (to?.[f] ?? 1)))] : [];
  return { ...conv, inputs: [x, { ...weight, data }, ...offsets] };
}

/** The same result from a folded graph, with each group's channels divided by its `scales`. */
export function equalise<Name extends string>(
  outputs: Record<Name, Tensor>,
  ends: Tensor[],
  scales: Record<string, number[]>,
): Record<Name, Tensor> {
  const scaleOf = new Map<Tensor | undefined, number[] | undefined>();
  for (const [name, group] of scalableGroups(ends)) for (const member of group) scaleOf.set(member, scales[name]);
  return rewrite(outputs, (tensor, original) => {
    if (tensor.op === "Conv")
      return rescaledConvolution(tensor, scaleOf.get(original.inputs[0]), scaleOf.get(original));
    if (scaleOf.has(original) || !original.inputs.some((source) => scaleOf.get(source))) return tensor;
    // What branches off the trunk gets the true values.
    const inputs = tensor.inputs.map((source, i) => {
      const scale = scaleOf.get(original.inputs[i]);
      return source && scale ? mul(source, constant(scale, [1, scale.length, 1, 1])) : source;
    });
    return { ...tensor, inputs };
  });
}

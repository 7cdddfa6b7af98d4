import { dependencyOrder, type Tensor } from "./tensor.ts";

/** A copy of the graph in which `replace` has seen each tensor, after its inputs, and may have put another in its place. */
export function rewrite<Name extends string>(
  outputs: Record<Name, Tensor>,
  replace: (tensor: Tensor, original: Tensor) => Tensor,
): Record<Name, Tensor> {
  const copies = new Map<Tensor | undefined, Tensor>();
  for (const tensor of dependencyOrder(Object.values(outputs))) {
    const copy = tensor.op ? { ...tensor, inputs: tensor.inputs.map((source) => copies.get(source)) } : tensor;
    copies.set(tensor, replace(copy, tensor));
  }
  const entries = Object.entries<Tensor>(outputs).map(([name, tensor]) => [name, copies.get(tensor)]);
  return Object.fromEntries(entries);
}

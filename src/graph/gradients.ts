import { add, expand } from "./arithmetic.ts";
import { dependencyOrder, sameShape, scalar, shapeError, type Tensor } from "./tensor.ts";

const sourcesOf = (tensor: Tensor) => (tensor.gradient ? (tensor.sources ?? tensor.inputs) : []);

/** The gradient of the sum of `loss` with respect to each of `variables`, as more graph. */
export function gradients(loss: Tensor, variables: readonly Tensor[]): Tensor[] {
  const order = dependencyOrder([loss], sourcesOf);
  const varying = new Set(variables);
  for (const tensor of order)
    if (sourcesOf(tensor).some((source) => source && varying.has(source))) varying.add(tensor);

  const found = new Map([[loss, expand(scalar(1), loss.shape)]]);
  for (const tensor of order.reverse()) {
    const dy = found.get(tensor);
    if (!dy || !tensor.gradient) continue;
    const parts = tensor.gradient(dy, tensor);
    sourcesOf(tensor).forEach((source, i) => {
      const part = parts[i];
      if (!source || !part || !varying.has(source)) return;
      if (!sameShape(part.shape, source.shape)) throw shapeError(`gradient of ${tensor.op}`, part.shape, source.shape);
      const earlier = found.get(source);
      found.set(source, earlier ? add(earlier, part) : part);
    });
  }
  return variables.map((variable) => found.get(variable) ?? expand(scalar(0), variable.shape));
}

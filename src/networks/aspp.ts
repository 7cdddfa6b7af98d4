import { relu } from "../graph/activations.ts";
import { expand, mean } from "../graph/arithmetic.ts";
import { concat } from "../graph/layout.ts";
import type { Scope } from "../graph/scope.ts";
import type { Tensor } from "../graph/tensor.ts";
import { conv, convBn } from "./layers.ts";

interface AsppOptions {
  /** Of each branch. */
  width: number;
  /** Of the result. */
  channels: number;
  attend?: (scope: Scope, branch: Tensor) => Tensor;
}

/** Atrous spatial pyramid pooling: 1×1, 3×3 at rates 6, 12 and 18, and the picture's mean, joined by a 1×1. */
export function aspp(
  scope: Scope,
  x: Tensor,
  { width, channels, attend = (_, branch) => branch }: AsppOptions,
): Tensor {
  const branches = [1, 6, 12, 18].map((dilation, i) =>
    relu(convBn(scope.at("branches", i), x, { channels: width, kernel: i ? 3 : 1, dilation })),
  );
  // No batch norm here: one value for each picture gives it nothing to measure in a small batch.
  const pooled = relu(conv(scope.at("pooled"), mean(x, [2, 3]), { channels: width }));
  const attended = [...branches, expand(pooled, branches[0].shape)].map((y, i) => attend(scope.at("attention", i), y));
  return relu(convBn(scope.at("project"), concat(attended, 1), { channels }));
}

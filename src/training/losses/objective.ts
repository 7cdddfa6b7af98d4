import type { Tensor } from "../../graph/tensor.ts";
import type { Crop } from "../crop.ts";

/** A loss, and the way to fill the inputs that it reads its targets from. */
export interface Objective {
  loss: Tensor;
  targets(crops: Crop[]): Record<string, Float32Array>;
}

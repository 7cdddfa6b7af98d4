import { constant, type Tensor } from "../graph/tensor.ts";

/** The x and the y of the centre of each of a map's cells, in input pixels, to broadcast against it. */
export function cellCentres(map: Tensor, stride: number): [Tensor, Tensor] {
  const [, , height, width] = map.shape;
  const centres = (length: number) => Array.from({ length }, (_, i) => (i + 0.5) * stride);
  return [constant(centres(width), [1, 1, 1, width]), constant(centres(height), [1, 1, height, 1])];
}

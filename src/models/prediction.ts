import { sigmoid } from "../graph/activations.ts";
import { mul } from "../graph/arithmetic.ts";
import { cast, concat, pad, reshape, transpose } from "../graph/layout.ts";
import { input, type Tensor } from "../graph/tensor.ts";
import { standardise } from "../networks/architectures.ts";
import { type BoxMaps, type DetectionNetwork, SIDE_MULTIPLE } from "../networks/network.ts";
import type { Size } from "../records/raster.ts";
import { roundUp } from "./model.ts";

/** The input `pixels`, RGB bytes as they are decoded, standardised and padded with the mean colour for a network. */
export function pixelInput({ width, height }: Size): Tensor {
  const planes = cast(transpose(input("pixels", [1, height, width, 3], "uint8"), [0, 3, 1, 2]));
  const spare = [height, width].map((side) => roundUp(side, SIDE_MULTIPLE) - side);
  return pad(standardise(planes, 255), [0, 0, 0, 0], [0, 0, ...spare]);
}

/** Cuts a map that was made from a padded `image` back to the cells that show the picture. */
export function withoutPadding(map: Tensor, image: Tensor, { width, height }: Size): Tensor {
  const stride = image.shape[2] / map.shape[2];
  const spare = [height, width].map((side, i) => Math.ceil(side / stride) - map.shape[2 + i]);
  return pad(map, [0, 0, 0, 0], [0, 0, ...spare]);
}

function candidates({ x, y, width, height }: BoxMaps, scores: Tensor[]): Tensor {
  const cells = x.shape[1] * x.shape[2] * x.shape[3];
  const rows = [x, y, width, height, ...scores].map((map) => reshape(map, [1, -1, cells]));
  return concat(rows, 1);
}

/** [1, 4 + classes, candidates]: each candidate's centre, width and height in pixels, and its score for each class. */
export function boxPredictions({ head }: DetectionNetwork): Tensor {
  // Every cell is a candidate, not only the peaks: two plants that touch may share one peak.
  if (head.kind === "centres") return candidates(head.boxes, [sigmoid(head.logits)]);
  const levels = head.levels.map(({ objectness, classLogits, boxes }) => {
    const present = sigmoid(objectness);
    return candidates(
      boxes,
      classLogits.length > 1 ? classLogits.map((each) => mul(present, sigmoid(each))) : [present],
    );
  });
  return concat(levels, 2);
}

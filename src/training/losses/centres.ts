import { sigmoid, softplus } from "../../graph/activations.ts";
import { add, div, max, mul, square, sub, sum } from "../../graph/arithmetic.ts";
import { elementCount, input } from "../../graph/tensor.ts";
import type { CentreHead } from "../../networks/network.ts";
import { boxTargets, completeIou, forCellsIn } from "./boxes.ts";
import type { Objective } from "./objective.ts";

/** A peak's sigma, as a share of the box's side, and its least value in cells. */
const [SPREAD, MIN_SPREAD] = [0.15, 0.5];
/** Cells with less of a peak than this are not asked for its box. */
const MIN_HEAT = 0.2;
const BOX_GAIN = 2;

/** CenterNet's focal loss on the peaks, which forgives near misses, and complete IoU on the cells around them. */
export function centreObjective({ logits, boxes }: CentreHead): Objective {
  const [, classes, cells] = logits.shape;
  const [peaks, elsewhere] = [input("peaks", logits.shape), input("elsewhere", logits.shape)];
  const truth = boxTargets("truth", boxes.x.shape);
  const [score, ifAbsent] = [sigmoid(logits), softplus(logits)];
  const missed = mul(mul(peaks, square(sub(1, score))), sub(ifAbsent, logits));
  const invented = mul(mul(elsewhere, square(score)), ifAbsent);
  const focal = div(sum(add(missed, invented)), max(sum(peaks), 4));
  const misfit = div(sum(mul(truth.weight, sub(1, completeIou(boxes, truth.boxes)))), max(sum(truth.weight), 1));

  return {
    loss: add(focal, mul(misfit, BOX_GAIN)),
    targets(crops) {
      const [peaks, heat] = [0, 1].map(() => new Float32Array(elementCount(logits.shape)));
      const assigned = truth.start();
      for (const [n, { side, boxes, slivers }] of crops.entries()) {
        const stride = side / cells;
        const at = (plane: number, column: number, row: number) => (plane * cells + row) * cells + column;
        for (const sliver of slivers) {
          forCellsIn(sliver, stride, cells, (column, row) => {
            for (let c = 0; c < classes; c++) heat[at(n * classes + c, column, row)] = 1;
          });
        }
        for (const box of boxes) {
          const plane = n * classes + box.classIndex;
          const [x, y] = [box.x / stride, box.y / stride];
          const [sigmaX, sigmaY] = [box.width, box.height].map((px) => Math.max(MIN_SPREAD, (SPREAD * px) / stride));
          const around = { ...box, width: 6 * sigmaX * stride, height: 6 * sigmaY * stride };
          forCellsIn(around, stride, cells, (column, row) => {
            const isPeak = column === Math.floor(x) && row === Math.floor(y);
            const value = isPeak
              ? 1
              : Math.exp(-(((column + 0.5 - x) / sigmaX) ** 2 + ((row + 0.5 - y) / sigmaY) ** 2) / 2);
            const [cell, boxCell] = [at(plane, column, row), at(n, column, row)];
            heat[cell] = Math.max(heat[cell], value);
            if (isPeak) peaks[cell] = 1;
            if (value > Math.max(MIN_HEAT, assigned.weights[boxCell])) assigned.assign(boxCell, box, value);
          });
        }
      }
      return { peaks, elsewhere: heat.map((value) => (1 - value) ** 4), ...assigned.feeds };
    },
  };
}

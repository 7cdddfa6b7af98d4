import { relu, softplus } from "../../graph/activations.ts";
import { add, div, max, mean, mul, sub, sum } from "../../graph/arithmetic.ts";
import { elementCount, input, stopGradient, type Tensor } from "../../graph/tensor.ts";
import type { AnchorHead } from "../../networks/network.ts";
import type { Box } from "../../records/box.ts";
import { boxTargets, completeIou, forCellsIn } from "./boxes.ts";
import type { Objective } from "./objective.ts";

/** YOLOv5's gains, times its batch of 16, since it sums over the batch where we average. */
const [BOX_GAIN, OBJECTNESS_GAINS] = [0.8, [64, 16, 6.4]];
/** Its gain for 80 classes. It scales that down for fewer, and two then take thousands of steps to tell apart. */
const CLASS_GAIN = 8;
/** An anchor answers for boxes whose sides are within this factor of its own. */
const MAX_RATIO = 4;

const crossEntropy = (logits: Tensor, target: Tensor) => sub(softplus(logits), mul(logits, target));

/** The cell that holds a box's centre, and its nearer neighbour across and down. */
function responsibleCells({ x, y }: Box, stride: number, cells: number): number[][] {
  const [column, row] = [Math.floor(x / stride), Math.floor(y / stride)];
  const [across, down] = [x, y].map((at) => ((at / stride) % 1 < 0.5 ? -1 : 1));
  const three = [
    [column, row],
    [column + across, row],
    [column, row + down],
  ];
  return three.filter((cell) => cell.every((index) => index >= 0 && index < cells));
}

function levelObjective(level: AnchorHead["levels"][0], index: number): Objective {
  const { stride, anchors, objectness, classLogits, boxes } = level;
  const { shape } = objectness;
  const truth = boxTargets(`truth${index}`, shape);
  const [countedName, classNames] = [`counted${index}`, classLogits.map((_, c) => `class${index}.${c}`)];
  const overAssigned = (map: Tensor) => div(sum(mul(truth.weight, map)), max(sum(truth.weight), 1));

  const iou = completeIou(boxes, truth.boxes);
  const presence = crossEntropy(objectness, stopGradient(mul(truth.weight, relu(iou))));
  const terms = [
    mul(overAssigned(sub(1, iou)), BOX_GAIN),
    mul(mean(mul(presence, max(input(countedName, shape), truth.weight))), OBJECTNESS_GAINS[index]),
  ];
  if (classLogits.length > 1) {
    const wrong = classLogits.map((logits, c) => crossEntropy(logits, input(classNames[c], shape)));
    terms.push(mul(overAssigned(wrong.reduce(add)), CLASS_GAIN / classLogits.length));
  }

  return {
    loss: terms.reduce(add),
    targets(crops) {
      const [assigned, cells] = [truth.start(), shape[2]];
      const counted = new Float32Array(elementCount(shape)).fill(1);
      const classes = classNames.map(() => new Float32Array(counted.length));
      for (const [n, crop] of crops.entries()) {
        for (const [a, [width, height]] of anchors.entries()) {
          const at = (column: number, row: number) => ((n * anchors.length + a) * cells + row) * cells + column;
          for (const sliver of crop.slivers) {
            forCellsIn(sliver, stride, cells, (column, row) => {
              counted[at(column, row)] = 0;
            });
          }
          for (const box of crop.boxes) {
            const ratios = [box.width / width, box.height / height];
            if (ratios.some((ratio) => ratio > MAX_RATIO || ratio < 1 / MAX_RATIO)) continue;
            for (const [i, [column, row]] of responsibleCells(box, stride, cells).entries()) {
              const cell = at(column, row);
              // A neighbour's claim does not displace a box from its own cell.
              if (i > 0 && assigned.weights[cell]) continue;
              assigned.assign(cell, box, 1);
              for (const [c, map] of classes.entries()) map[cell] = Number(c === box.classIndex);
            }
          }
        }
      }
      return {
        ...assigned.feeds,
        [countedName]: counted,
        ...Object.fromEntries(classNames.map((name, c) => [name, classes[c]])),
      };
    },
  };
}

/** YOLOv5's loss: complete IoU for the boxes, and cross-entropy for the objectness, whose target is that IoU. */
export function anchorObjective({ levels }: AnchorHead): Objective {
  const objectives = levels.map(levelObjective);
  return {
    loss: objectives.map(({ loss }) => loss).reduce(add),
    targets: (crops) => Object.assign({}, ...objectives.map(({ targets }) => targets(crops))),
  };
}

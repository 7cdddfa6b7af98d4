import { softmax } from "../../graph/activations.ts";
import { add, div, max, min, mul, sub, sum } from "../../graph/arithmetic.ts";
import { constant, elementCount, input, type Tensor } from "../../graph/tensor.ts";
import { IGNORE } from "../../records/classes.ts";
import type { Objective } from "./objective.ts";

const PER_CLASS = [0, 2, 3];
/** A teacher's say where there is a label too. Under half, so that it can soften a label but not overrule it. */
const TEACHER_SHARE = 0.4;

/** Weighted cross-entropy plus Dice. The target is each class's share of a cell, so an ignored cell is all zeros. */
export function segmentationObjective(logits: Tensor, classWeights: number[]): Objective {
  const [, classes, cells] = logits.shape;
  const shares = input("shares", logits.shape);
  const { probabilities, logProbabilities } = softmax(logits);
  const weights = constant(classWeights, [1, classes, 1, 1]);
  const labelled = sum(shares, PER_CLASS);

  const logLikelihood = sum(mul(sum(mul(shares, logProbabilities), PER_CLASS), weights));
  const meanLogLikelihood = div(logLikelihood, max(sum(mul(labelled, weights)), 1));

  const overlap = sum(mul(probabilities, shares), PER_CLASS);
  const predicted = sum(mul(probabilities, sum(shares, [1])), PER_CLASS);
  const dice = div(add(mul(overlap, 2), 1), add(add(predicted, labelled), 1));
  // A class that the batch lacks has no overlap to gain.
  const present = min(labelled, 1);
  const diceLoss = div(sum(mul(sub(1, dice), present)), max(sum(present), 1));

  return {
    loss: sub(diceLoss, meanLogLikelihood),
    targets(crops) {
      const data = new Float32Array(elementCount(logits.shape));
      for (const [n, { mask, soft, side }] of crops.entries()) {
        const shift = Math.log2(side / cells);
        const share = 1 / 4 ** shift;
        for (let y = 0; y < side; y++) {
          for (let x = 0; x < side; x++) {
            const label = mask[y * side + x];
            const cell = (n * classes * cells + (y >> shift)) * cells + (x >> shift);
            const taught = !soft ? 0 : label === IGNORE ? 1 : TEACHER_SHARE;
            if (label !== IGNORE) data[cell + label * cells * cells] += share * (1 - taught);
            for (let c = 0; soft && c < classes; c++)
              data[cell + c * cells * cells] += (share * taught * soft[(c * side + y) * side + x]) / 255;
          }
        }
      }
      return { shares: data };
    },
  };
}

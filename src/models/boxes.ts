import KDBush from "kdbush";
import { boxIou, type Detection } from "../records/box.ts";
import type { Size } from "../records/raster.ts";

/** Boxes that overlap more than the first figure are one plant. From the second on, they have a say in its box. */
const [MAX_IOU, VOTING_IOU] = [0.45, 0.5];

/** The candidates in [4 + classes, count] that reach `minScore`, each with its best class. */
export function decodeBoxes(predictions: Float32Array, classes: number, minScore: number): Detection[] {
  const count = predictions.length / (4 + classes);
  const found: Detection[] = [];
  for (let i = 0; i < count; i++) {
    let classIndex = 0;
    let score = 0;
    for (let c = 0; c < classes; c++) {
      const candidate = predictions[(4 + c) * count + i];
      if (candidate <= score) continue;
      classIndex = c;
      score = candidate;
    }
    if (score === 0 || score < minScore) continue;
    const at = (row: number) => predictions[row * count + i];
    found.push({ x: at(0), y: at(1), width: at(2), height: at(3), classIndex, score });
  }
  return found;
}

/** The part of a box that lies in the picture, or none. */
export function clipBox(box: Detection, { width, height }: Size): Detection[] {
  const [left, right] = [Math.max(0, box.x - box.width / 2), Math.min(width, box.x + box.width / 2)];
  const [top, bottom] = [Math.max(0, box.y - box.height / 2), Math.min(height, box.y + box.height / 2)];
  if (right <= left || bottom <= top) return [];
  return [{ ...box, x: (left + right) / 2, y: (top + bottom) / 2, width: right - left, height: bottom - top }];
}

/**
 * Non-maximum suppression, best first, and across classes, since one plant is one class. With `vote`, each box becomes
 * the mean of those that it suppresses, weighted by their scores.
 */
export function suppressDuplicates(candidates: Detection[], vote: boolean): Detection[] {
  const sorted = candidates.toSorted((a, b) => b.score - a.score);
  const index = new KDBush(sorted.length, 16);
  for (const { x, y } of sorted) index.add(x, y);
  index.finish();
  const suppressed = new Uint8Array(sorted.length);
  const kept: Detection[] = [];
  for (const [i, box] of sorted.entries()) {
    if (suppressed[i]) continue;
    const merged = { ...box };
    let weight = box.score;
    // A box that overlaps this much has its centre within 0.7 sides of this one's.
    const [across, down] = [0.7 * box.width, 0.7 * box.height];
    for (const j of index.range(box.x - across, box.y - down, box.x + across, box.y + down)) {
      const other = sorted[j];
      const iou = j > i && !suppressed[j] ? boxIou(box, other) : 0;
      if (iou > MAX_IOU) suppressed[j] = 1;
      if (!vote || iou < VOTING_IOU) continue;
      weight += other.score;
      const share = other.score / weight;
      merged.x += (other.x - merged.x) * share;
      merged.y += (other.y - merged.y) * share;
      merged.width += (other.width - merged.width) * share;
      merged.height += (other.height - merged.height) * share;
    }
    kept.push(merged);
  }
  return kept;
}

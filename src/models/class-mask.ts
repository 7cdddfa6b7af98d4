import type { ClassScores, Mask, Size } from "../records/raster.ts";

/** For each target pixel on one axis: the grid cell before its centre, and its share of the way to the next. */
function taps(cells: number, pixels: number): { cell: Int32Array; share: Float32Array } {
  const cell = new Int32Array(pixels);
  const share = new Float32Array(pixels);
  for (let i = 0; i < pixels; i++) {
    const at = Math.min(cells - 1, Math.max(0, ((i + 0.5) * cells) / pixels - 0.5));
    cell[i] = Math.floor(at);
    share[i] = at - cell[i];
  }
  return { cell, share };
}

function likeliest({ width, height, classes, data }: ClassScores): Uint8Array {
  const cells = width * height;
  const labels = new Uint8Array(cells);
  for (let i = 0; i < cells; i++) {
    let best = 0;
    for (let c = 1; c < classes; c++) if (data[c * cells + i] > data[best * cells + i]) best = c;
    labels[i] = best;
  }
  return labels;
}

/** The likeliest class at `share` of the way from `column` to the next, in one row of scores laid out as [column, class]. */
function likeliestBetween(row: Float32Array, classes: number, column: number, share: number): number {
  let best = 0;
  let bestScore = -Infinity;
  for (let c = 0, at = column * classes; c < classes; c++, at++) {
    const score = row[at] + (row[at + classes] - row[at]) * share;
    if (score <= bestScore) continue;
    best = c;
    bestScore = score;
  }
  return best;
}

/** The likeliest class of each pixel, with the scores interpolated bilinearly to `size`. */
export function classMask(scores: ClassScores, { width, height }: Size = scores): Mask {
  const labels = likeliest(scores);
  if (width === scores.width && height === scores.height) return { width, height, data: labels };
  const { classes, data: values } = scores;
  const [columns, rows, cells] = [taps(scores.width, width), taps(scores.height, height), labels.length];
  // The first pixel at or after each column's centre.
  const starts = new Int32Array(scores.width + 1).fill(width);
  for (let x = width - 1; x >= 0; x--) starts.fill(x, x > 0 ? columns.cell[x - 1] + 1 : 0, columns.cell[x] + 1);
  const [data, row] = [new Uint8Array(width * height), new Float32Array((scores.width + 1) * classes)];
  for (let y = 0; y < height; y++) {
    const top = rows.cell[y] * scores.width;
    const bottom = Math.min(rows.cell[y] + 1, scores.height - 1) * scores.width;
    const interpolate = (column: number): number => {
      for (let c = 0, at = column; c < classes; c++, at += cells) {
        row[column * classes + c] = values[at + top] + (values[at + bottom] - values[at + top]) * rows.share[y];
      }
      return likeliestBetween(row, classes, column, 0);
    };
    // A class that wins at both ends of a straight line wins all along it, so only the changes need a closer look.
    const labelAt = (column: number) =>
      labels[top + column] === labels[bottom + column] ? labels[top + column] : interpolate(column);
    let [label, from] = [labelAt(0), 0];
    for (let column = 0; column + 1 < scores.width; column++) {
      const next = labelAt(column + 1);
      if (next === label) continue;
      data.fill(label, y * width + from, y * width + starts[column]);
      interpolate(column);
      interpolate(column + 1);
      from = starts[column + 1];
      for (let x = starts[column]; x < from; x++)
        data[y * width + x] = likeliestBetween(row, classes, column, columns.share[x]);
      label = next;
    }
    data.fill(label, y * width + from, (y + 1) * width);
  }
  return { width, height, data };
}

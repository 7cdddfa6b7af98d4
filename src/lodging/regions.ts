import { IGNORE, LODGED } from "../records/classes.ts";
import type { LodgedRegion } from "../records/lodging.ts";
import type { ClassScores, Mask, Point, Size } from "../records/raster.ts";
import { round } from "../records/round.ts";
import { clamp } from "../records/statistics.ts";
import { components, type Span } from "./components.ts";
import { ringArea, simplifyRing } from "./polygon.ts";
import { inWindow, type Window, wholeWindow } from "./window.ts";

/** Smaller patches and holes are specks. They stay in the mask and the shares, but are no regions. */
const MIN_SHARE = 0.0005;
const ENOUGH_PX = 1024;
const MIN_CELLS = 3;

/** Left, up, right and down: each is the one before, turned clockwise. */
const STEP_X = [-1, 0, 1, 0];
const STEP_Y = [0, -1, 0, 1];

export interface Regions {
  regions: LodgedRegion[];
  /** On the mask's grid: the index into `regions`, or −1. */
  ids: Int32Array;
}

/** By how much "lodged" beats the next class in a cell. The outline runs where this is 0. */
function lead({ width, height, classes, data }: ClassScores, cell: number): number {
  let rival = -Infinity;
  for (let c = 0; c < classes; c++) if (c !== LODGED) rival = Math.max(rival, data[c * width * height + cell]);
  return data[LODGED * width * height + cell] - rival;
}

/** Follows the cells' sides from the left side of `start` until it is back, and marks each left side as `traced`. */
function trace(
  { width, height, data }: Mask,
  scores: ClassScores | undefined,
  window: Window,
  start: number,
  traced: Uint8Array,
) {
  const valueAt = (x: number, y: number) =>
    x < 0 || y < 0 || x >= width || y >= height ? IGNORE : data[y * width + x];
  const ring: Point[] = [];
  const addPoint = (x: number, y: number) =>
    ring.push([clamp(x, window.left, window.right), clamp(y, window.top, window.bottom)]);
  let [x, y, side] = [start % width, Math.floor(start / width), 0];
  const atEdge = (side: number) => !inWindow(window, x + 0.5 + STEP_X[side], y + 0.5 + STEP_Y[side]);
  // How far from the cell's centre the outline passes on one side. At the window's edge, clamping decides.
  const reachOn = (side: number): number => {
    if (atEdge(side)) return 1;
    if (!scores || valueAt(x + STEP_X[side], y + STEP_Y[side]) === IGNORE) return 0.5;
    const inside = lead(scores, y * width + x);
    return inside / (inside - lead(scores, (y + STEP_Y[side]) * width + x + STEP_X[side])) || 0;
  };
  do {
    if (side === 0) traced[y * width + x] = 1;
    const onward = (side + 1) % 4;
    const [outX, outY, onX, onY] = [STEP_X[side], STEP_Y[side], STEP_X[onward], STEP_Y[onward]];
    const reach = reachOn(side);
    addPoint(x + 0.5 + reach * outX, y + 0.5 + reach * outY);
    if (valueAt(x + onX, y + onY) !== LODGED) {
      if (atEdge(side) || atEdge(onward)) {
        addPoint(x + 0.5 + reach * outX + reachOn(onward) * onX, y + 0.5 + reach * outY + reachOn(onward) * onY);
      }
      side = onward;
      continue;
    }
    x += onX;
    y += onY;
    if (valueAt(x + outX, y + outY) === LODGED) {
      x += outX;
      y += outY;
      side = (side + 3) % 4;
    }
  } while (side !== 0 || y * width + x !== start);
  return ring;
}

function meanScore({ width, height, data }: ClassScores, spans: Span[], cells: number): number {
  const offset = LODGED * width * height;
  let total = 0;
  for (const { from, to } of spans) for (let cell = from; cell < to; cell++) total += data[offset + cell];
  return total / cells;
}

/**
 * The lodged patches of a mask that is stretched over `source`, largest first. With the `scores` that the mask came
 * from, on the same grid, outlines run between the cells as those of the full-size mask do.
 */
export function findRegions(mask: Mask, source: Size, scores?: ClassScores, window = wholeWindow(mask)): Regions {
  const [scaleX, scaleY] = [source.width / mask.width, source.height / mask.height];
  const minAreaPx = Math.min(ENOUGH_PX, MIN_SHARE * source.width * source.height);
  const minCells = Math.max(MIN_CELLS, minAreaPx / (scaleX * scaleY));
  const toleranceCells = Math.max(0.2, 0.75 / scaleX);
  const inSource = (ring: Point[]) =>
    simplifyRing(ring, toleranceCells).map(([x, y]): Point => [round(x * scaleX, 1), round(y * scaleY, 1)]);

  const patches = components(mask, LODGED)
    .map((spans) => ({ spans, cells: spans.reduce((cells, { from, to }) => cells + to - from, 0) }))
    .filter(({ cells }) => cells >= minCells)
    .sort((a, b) => b.cells - a.cells);
  const [ids, traced] = [new Int32Array(mask.data.length).fill(-1), new Uint8Array(mask.data.length)];
  const regions = patches.map(({ spans, cells }, index) => {
    const rings: Point[][] = [];
    for (const { from, to } of spans) {
      ids.fill(index, from, to);
      if (!traced[from]) rings.push(trace(mask, scores, window, from, traced));
    }
    const [outline, ...holes] = rings;
    return {
      polygon: inSource(outline),
      holes: holes.filter((hole) => ringArea(hole) >= minCells).map(inSource),
      areaPx: Math.round(cells * scaleX * scaleY),
      confidence: scores ? round(meanScore(scores, spans, cells), 3) : 1,
    };
  });
  return { regions, ids };
}

import { expect, it } from "vitest";
import { Random } from "../../src/records/random.ts";
import { spreadStrokes } from "../../src/training/stroke-colours.ts";

const size = { width: 160, height: 120 };
const pixels = size.width * size.height;
const [SOIL, LEAF] = [
  [130, 100, 80],
  [80, 140, 70],
];
const isLeaf = (i) => (i % size.width) % 40 < 8;

/** Thin leaves on soil. One stroke runs down the middle of a leaf, and one over bare soil. */
function sample(colourAt, labelAt = (x, _) => ({ 3: 2, 4: 2, 22: 1, 23: 1 })[x] ?? 255) {
  const random = new Random(1);
  const data = new Uint8Array(3 * pixels).map((_, i) => colourAt(Math.floor(i / 3))[i % 3] + random.int(16));
  const labels = new Uint8Array(pixels).map((_, i) => labelAt(i % size.width, i));
  return { image: { ...size, data }, mask: { ...size, data: labels } };
}

it("spreads strokes to the edges of every leaf, and leaves a colour that no stroke has unlabelled", () => {
  const isStone = (i) => i > 0.9 * pixels && i % size.width > 140;
  const { data } = spreadStrokes(
    sample((i) => (isStone(i) ? [40, 40, 220] : isLeaf(i) ? LEAF : SOIL)),
    3,
  );
  const called = (c) => [...Array(pixels).keys()].filter((i) => data[c * pixels + i] > 127);
  expect(called(2).every(isLeaf)).toBe(true);
  expect(called(2).length / (pixels / 5)).toBeGreaterThan(0.9);
  expect(called(1).some((i) => isLeaf(i) || isStone(i))).toBe(false);
  expect(called(1).length / (0.8 * pixels)).toBeGreaterThan(0.9);
  expect(called(0)).toEqual([]);
});

it("adds nothing where colour does not tell, where one class is marked, or to full labels", () => {
  const field = (i) => (isLeaf(i) ? LEAF : SOIL);
  expect(
    spreadStrokes(
      sample(() => LEAF),
      3,
    ),
  ).toBeUndefined();
  expect(
    spreadStrokes(
      sample(field, (x) => (x === 3 ? 2 : 255)),
      3,
    ),
  ).toBeUndefined();
  expect(
    spreadStrokes(
      sample(field, (_, i) => (isLeaf(i) ? 2 : 1)),
      3,
    ),
  ).toBeUndefined();
});

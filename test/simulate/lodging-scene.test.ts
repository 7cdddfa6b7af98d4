import { expect, test } from "vitest";
import { radians, rayCaster } from "../../src/geometry/camera.ts";
import { IGNORE, LODGED, UPRIGHT } from "../../src/records/classes.ts";
import { mean, median } from "../../src/records/statistics.ts";
import { lodgingScene } from "../../src/simulate/lodging-scene.ts";
import { pinhole } from "../../src/simulate/view.ts";

const size = { width: 160, height: 120 };
const rig = { camera: pinhole(size, 40), mount: { heightM: 3, pitchDeg: 60, rollDeg: 0, yawDeg: 0 } };
const everywhere = (angleDeg) => [{ rightM: [-99, 99], forwardM: [-99, 99], angleDeg, directionDeg: 90 }];

/** Each pixel's class and the point that its depth puts it at, in the machine's frame. */
function points(scene) {
  const rayOf = rayCaster(scene);
  return Array.from(scene.depth.data, (depth, i) => {
    const [right, forward, up] = rayOf([(i % size.width) + 0.5, Math.floor(i / size.width) + 0.5]).map(
      (v) => v * depth,
    );
    return { right, forward, up: up + scene.mount.heightM, label: scene.mask.data[i] };
  });
}

test("a seed gives one scene, and another seed another", () => {
  const [first, again, other] = [3, 3, 4].map((seed) => Buffer.from(lodgingScene(seed, { size }).image.data));
  expect([first.equals(again), first.equals(other)]).toEqual([true, false]);
});

test.each([
  [0, UPRIGHT],
  [29, UPRIGHT],
  [31, IGNORE],
  [44, IGNORE],
  [45, LODGED],
  [85, LODGED],
])("crop that leans %d° has label %d, gaps and all", (angleDeg, label) => {
  const { mask, leanDeg } = lodgingScene(1, { ...rig, patches: everywhere(angleDeg) });
  expect(mean(mask.data.map((value) => Number(value === label)))).toBeGreaterThan(0.98);
  expect(new Set(leanDeg.filter(Number.isFinite))).toEqual(new Set([angleDeg]));
});

test.each([45, 60, 75, 85])("a canopy that leans %d° sinks with the cosine", (angleDeg) => {
  const errorsDeg = [1, 2, 3].map((seed) => {
    const [standing, fallen] = [0, angleDeg].map((angle) =>
      median(points(lodgingScene(seed, { ...rig, patches: everywhere(angle) })).map((point) => point.up)),
    );
    return Math.abs(Math.acos(fallen / standing) / radians(1) - angleDeg);
  });
  expect(mean(errorsDeg)).toBeLessThan(4);
});

test("a patch stays where it is while the machine drives on", () => {
  const patches = [{ rightM: [-9, 9], forwardM: [1.2, 2.2], angleDeg: 80, directionDeg: 90 }];
  const mount = { ...rig.mount, heightM: 6, pitchDeg: 85 };
  for (const travelM of [0.5, 1.5]) {
    const lodged = points(lodgingScene(2, { ...rig, mount, patches, travelM })).filter(({ label }) => label === LODGED);
    expect(Math.abs(median(lodged.map(({ forward }) => forward)) + travelM - 1.7)).toBeLessThan(0.15);
  }
});

test("random scenes show every class", () => {
  const seen = new Set();
  for (let seed = 0; seed < 16; seed++) for (const label of lodgingScene(seed, { size }).mask.data) seen.add(label);
  expect(seen).toEqual(new Set([0, 1, 2, 3, IGNORE]));
});

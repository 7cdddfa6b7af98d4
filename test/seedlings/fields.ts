import { pictureProjector, radians } from "../../src/geometry/camera.ts";
import { PointIndex } from "../../src/geometry/point-index.ts";
import { centroid, distance } from "../../src/geometry/vectors.ts";
import { Random } from "../../src/records/random.ts";
import { surveyHills } from "../../src/seedlings/survey.ts";

export const asHills = (points) => points.map(([x, y]) => ({ x, y, width: null, height: null }));
export const asPoints = (sites) => sites.map(({ x, y }) => [x, y]);
export const survey = (points, options = {}) => surveyHills(asHills(points), options).figures;

export const viewAt = (pitchDeg, { rollDeg = 0, yawDeg = 0, focalPx = 2600 } = {}) => ({
  camera: { width: 3840, height: 2160, fx: focalPx, fy: focalPx, cx: 1919.5, cy: 1079.5 },
  mount: { heightM: 1.7, pitchDeg, rollDeg, yawDeg },
});

/**
 * One pass of a six-row machine through a camera, with 12 mm of jitter and 8% missing unless `absent(row, rank)` says
 * which. Sites within 3 cm of the frame's edge are left out, since there "missing" and "out of view" look the same.
 */
export function sixRows(seed, view, { hillM = 0.16, absent = null } = {}) {
  const random = new Random(seed);
  const project = pictureProjector(view);
  const inFrame = (at) => at && at[0] > 0 && at[0] < 3840 && at[1] > 0 && at[1] < 2160;
  const [phase, standing, missing] = [random.next(), [], []];
  for (let row = 0; row < 6; row++) {
    for (let rank = -50; rank < 50; rank++) {
      const near = (dx, dy) => project([(row - 2.5) * 0.3 + dx, (rank + phase) * hillM + dy, 0]);
      const at = near(random.normal(0, 0.012), random.normal(0, 0.012));
      const gone = absent ? absent(row, rank) : random.chance(0.08);
      if (![-0.03, 0.03].every((by) => inFrame(near(by, 0)) && inFrame(near(0, by)))) continue;
      if (gone) missing.push({ at: near(0, 0), reach: distance(near(0, 0), near(0, hillM / 2)) });
      else standing.push(at);
    }
  }
  return { standing, missing };
}

/** Rows 30 px apart and hills 16 px apart from above, turned and bent. `absent(row, rank)` leaves sites bare. */
export function field(
  seed,
  rows,
  ranks,
  { absent = (_row, _rank) => false, turnDeg = 0, bendPx = 0, passes = false } = {},
) {
  const random = new Random(seed);
  const [cos, sin] = [Math.cos(radians(turnDeg)), Math.sin(radians(turnDeg))];
  const [standing, missing] = [[], []];
  for (let row = 0; row < rows; row++) {
    const phase = passes ? (Math.floor(row / 6) % 2) / 2 : 0;
    for (let rank = 0; rank < ranks; rank++) {
      const [u, v] = [30 * row + bendPx * Math.sin(rank / 25), 16 * (rank + phase)];
      const at = [3000 + u * cos - v * sin, 3000 + u * sin + v * cos];
      if (absent(row, rank)) missing.push({ at, reach: 7 });
      else standing.push(at.map((px) => random.normal(px, 1.2)));
    }
  }
  return { standing, missing };
}

/** Sums the true, the reported and the rightly reported gaps of several fields. */
export function gapScore(fields, options = {}) {
  let [truth, reported, right] = [0, 0, 0];
  for (const { standing, missing } of fields) {
    const gaps = new PointIndex(asPoints(survey(standing, options).missing));
    truth += missing.length;
    reported += gaps.points.length;
    right += missing.filter(({ at, reach }) => gaps.within(at, reach).length > 0).length;
  }
  return { truth, reported, right, precision: right / reported, recall: right / truth };
}

/**
 * Takes out 5% of the hills whose two nearest neighbours are opposite and equally far, once for each seed. Counts those,
 * the ones reported, the gaps that are new, and the gaps within 0.4 spacings of a standing hill.
 */
export function removalTrials(points, seeds) {
  const index = new PointIndex(points);
  const even = points.flatMap((at, i) => {
    const pair = index.neighbours(i, 2);
    const [a, b] = pair.map((j) => points[j]);
    const spacing = distance(a, b) / 2;
    return distance(at, centroid([a, b])) < 0.15 * spacing ? [{ i, at, pair, spacing }] : [];
  });
  const spacing = even.map((hill) => hill.spacing).sort((a, b) => a - b)[even.length >> 1];
  const before = new PointIndex(asPoints(survey(points).missing));
  const counts = { removed: 0, found: 0, fresh: 0, onHills: 0 };
  for (const seed of seeds) {
    const [removed, beside] = [new Map(), new Set()];
    for (const hill of new Random(seed).shuffled(even)) {
      if (removed.size >= 0.05 * even.length || beside.has(hill.i)) continue;
      removed.set(hill.i, hill);
      for (const j of hill.pair) beside.add(j);
    }
    const left = new PointIndex(points.filter((_, i) => !removed.has(i)));
    const after = new PointIndex(asPoints(survey(left.points).missing));
    const found = new Set([...removed.values()].map(({ at }) => after.closest(at, 0.4 * spacing)));
    found.delete(undefined);
    counts.removed += removed.size;
    counts.found += found.size;
    counts.fresh += after.points.filter((at, i) => found.has(i) || !before.within(at, 0.4 * spacing).length).length;
    counts.onHills += after.points.filter((at) => left.within(at, 0.4 * spacing).length).length;
  }
  return counts;
}

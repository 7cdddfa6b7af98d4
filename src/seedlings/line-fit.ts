import { centroid, cross, dot, minus, moved, norm, scaled, sharedAxis } from "../geometry/vectors.ts";
import { Random } from "../records/random.ts";
import type { Point } from "../records/raster.ts";
import type { LineFit } from "../records/seedlings.ts";
import { sum } from "../records/statistics.ts";

export interface Line {
  through: Point;
  /** A unit vector. */
  direction: Point;
}

const HOUGH_ANGLES = 720;
const RANSAC_DRAWS = 200;

/** The signed distance at a right angle to the line. */
export const offLine = (line: Line, point: Point): number => cross(line.direction, minus(point, line.through));

export const footOn = (line: Line, point: Point): Point =>
  moved(line.through, line.direction, dot(line.direction, minus(point, line.through)));

export const intersection = (a: Line, b: Line): Point =>
  moved(a.through, a.direction, offLine(b, a.through) / cross(a.direction, b.direction));

/** Regresses on whichever picture axis the points spread along, since rows may be vertical. */
function leastSquares(points: readonly Point[]): Line {
  const through = centroid(points);
  const moment = (a: 0 | 1, b: 0 | 1) => sum(points.map((p) => (p[a] - through[a]) * (p[b] - through[b])));
  const slope: Point = moment(0, 0) >= moment(1, 1) ? [moment(0, 0), moment(0, 1)] : [moment(0, 1), moment(1, 1)];
  return { through, direction: scaled(slope, 1 / norm(slope)) };
}

function totalLeastSquares(points: readonly Point[]): Line {
  const through = centroid(points);
  return { through, direction: sharedAxis(points.map((point) => minus(point, through))) };
}

/** The fullest cell of the (angle, distance) accumulator. A vote is shared among cells, which breaks their ties. */
function hough(points: readonly Point[], tolerancePx: number): Line {
  const [centre, cellPx] = [centroid(points), tolerancePx / 4];
  let best = { votes: 0, line: totalLeastSquares(points) };
  for (let k = 0; k < HOUGH_ANGLES; k++) {
    const direction: Point = [Math.cos((k * Math.PI) / HOUGH_ANGLES), Math.sin((k * Math.PI) / HOUGH_ANGLES)];
    const cells = new Map<number, number>();
    for (const point of points) {
      const at = cross(direction, minus(point, centre)) / cellPx;
      for (let cell = Math.ceil(at - 4); cell <= at + 4; cell++) {
        cells.set(cell, (cells.get(cell) ?? 0) + 1 - ((cell - at) / 4) ** 2);
      }
    }
    for (const [cell, votes] of cells) {
      if (votes <= best.votes) continue;
      best = { votes, line: { through: moved(centre, [-direction[1], direction[0]], cell * cellPx), direction } };
    }
  }
  return best.line;
}

function ransac(points: readonly Point[], tolerancePx: number): Line {
  const random = new Random(points.length);
  let best: readonly Point[] = [];
  for (let draw = 0; draw < RANSAC_DRAWS; draw++) {
    const line = totalLeastSquares([random.pick(points), random.pick(points)]);
    const inliers = points.filter((point) => Math.abs(offLine(line, point)) <= tolerancePx);
    if (inliers.length > best.length) best = inliers;
  }
  return totalLeastSquares(best);
}

const FITS = { ols: leastSquares, tls: totalLeastSquares, hough, ransac };

/** Fits two or more distinct points. To Hough and RANSAC, a point over `tolerancePx` from the line is an outlier. */
export const fitLine = (points: readonly Point[], fit: LineFit, tolerancePx: number): Line =>
  FITS[fit](points, tolerancePx);

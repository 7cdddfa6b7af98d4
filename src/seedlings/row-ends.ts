import { centroid, facing, inSteps, minus, moved, norm } from "../geometry/vectors.ts";
import type { Point } from "../records/raster.ts";
import { median } from "../records/statistics.ts";
import { stepNear, TAKEN_WITHIN } from "./chains.ts";
import { type Lattice, parallel } from "./lattice.ts";
import { EDGE_MARGIN_STEPS } from "./planting.ts";

/** Rows consulted on each side: the rest of a six-row pass. */
const ROWS_ASIDE = 5;
/** How far a row with neighbours on one side only is carried on. */
const OUTER_ROW_SITES = 5;
const IN_PHASE_WITHIN = 0.42;

/** Another row that runs beside this one, in phase with it. */
interface Companion {
  side: number;
  /** From a site of this row to the matching site of that one. */
  offset: Point;
}

const SIDES = [-1, 1];
const rowsOn = (side: number, rows: Companion[]) => rows.filter((row) => row.side === side).length;

/** `recent` holds the last few sites of the row. A row is a companion if it has hills beside most of them. */
function companions({ index, points, steps }: Lattice, recent: Point[], step: Point, across: Point): Companion[] {
  return SIDES.flatMap((side) => {
    const found: Companion[] = [];
    let offset: Point = [0, 0];
    const slants: number[] = [];
    for (let row = 0, absent = 0; row < ROWS_ASIDE && absent < 2; row++) {
      const expected = moved(offset, across, side);
      const offsets = recent.flatMap((site) => {
        const hill = index.closest(moved(site, expected), IN_PHASE_WITHIN * norm(step));
        return hill !== undefined && parallel(step, steps[hill]) ? [minus(points[hill], site)] : [];
      });
      const present =
        2 * offsets.length > recent.length && Math.abs(inSteps(minus(centroid(offsets), expected), step)[0]) < 0.3;
      if (present) slants.push(inSteps(minus(centroid(offsets), offset), step)[0]);
      offset = present ? centroid(offsets) : expected;
      if (present) found.push({ side, offset });
      // An empty row is passed over. A row that is out of phase belongs to another pass.
      else if (recent.every((site) => index.within(moved(site, expected), 0.65 * norm(step)).length > 0)) break;
      else absent++;
    }
    // Beside another pass, `across` is a blend that fits both. But the shift from one pass to the next stands out.
    const seam = slants.findIndex((slant) => Math.abs(slant - median(slants)) > 0.35);
    return seam < 0 ? found : found.slice(0, seam);
  });
}

/**
 * The sites past a row's last hill at which the rows beside it, in phase, still have hills. `line` is the row's hills
 * and gaps in order, ending at hill `last`. `inView` says whether a site is that many steps inside the picture.
 */
export function sitesPastEnd(
  lattice: Lattice,
  line: Point[],
  last: number,
  inView: (site: Point, step: Point, marginSteps: number) => boolean,
): Point[] {
  const { index, points, steps } = lattice;
  const across = lattice.across[last];
  if (!across || line.length < 2) return [];
  const recent = line.slice(-4);
  let step = facing(steps[last], minus(points[last], recent[0]));
  // At a headland, the row's last hill may have been taken into a row that crosses it.
  const beyond = index.closest(moved(points[last], step, 2), 0.3 * norm(step));
  const planted = (side: number) =>
    index.within(moved(moved(points[last], step), across, side), 0.55 * norm(step)).length > 0;
  if (beyond !== undefined && SIDES.some(planted)) return [centroid([points[last], points[beyond]])];

  const beside = companions(lattice, recent, step, across);
  let outer = SIDES.some((side) => rowsOn(side, beside) === 0);

  const sites: Point[] = [];
  let site = moved(centroid(recent), step, (recent.length - 1) / 2);
  while (sites.length <= (outer ? OUTER_ROW_SITES : points.length)) {
    const expected = moved(site, step);
    const [standing, bare, implied]: [Companion[], Companion[], Point[]] = [[], [], []];
    for (const row of beside) {
      const hill = index.closest(moved(expected, row.offset), IN_PHASE_WITHIN * norm(step));
      if (hill !== undefined) {
        standing.push(row);
        implied.push(minus(points[hill], row.offset));
      } else if (inView(moved(expected, row.offset), step, 0.3)) bare.push(row);
    }
    // A slanting field edge has longer rows on one side only.
    const slanting = SIDES.some((side) => rowsOn(side, bare) > 1 && rowsOn(side, standing) === 0);
    if (standing.length < 2 || standing.length < 1.5 * bare.length || bare.length > 2 || slanting) {
      // A row with longer ones on one side only may simply be shorter, unless it would end level with the others.
      return outer && standing.length > (bare.length > 3 ? 1 : 0) ? [] : sites;
    }
    outer ||= SIDES.some((side) => rowsOn(side, bare) > 0 && rowsOn(side, standing) === 0);
    site = centroid([expected, centroid(implied)]);
    if (!inView(site, step, EDGE_MARGIN_STEPS)) return outer ? [] : sites;
    if (index.closest(site, TAKEN_WITHIN * norm(step)) !== undefined) return [];
    sites.push(site);
    step = stepNear(lattice, site, step);
  }
  return [];
}

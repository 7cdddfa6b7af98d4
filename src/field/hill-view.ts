import { pictureProjector, radians, type View } from "../geometry/camera.ts";
import { PointIndex } from "../geometry/point-index.ts";
import { toWorld } from "../geometry/pose.ts";
import type { Rig, Roi } from "../geometry/rig.ts";
import { distance, norm } from "../geometry/vectors.ts";
import type { Point } from "../records/raster.ts";
import type { Position, SeedlingsRecord } from "../records/seedlings.ts";
import { median } from "../records/statistics.ts";
import { groundPlane } from "../seedlings/on-rig.ts";
import { planeFromHills } from "../seedlings/perspective.ts";
import { footprint } from "./ground.ts";

export type SiteKind = "standing" | "missing" | "doubtful";

export interface Sighting {
  /** In the machine's frame. */
  at: Point;
  kind: SiteKind;
  row: number | null;
}

/** How one camera's pixels lie on the ground. */
export interface HillView {
  /** False if the scale is only a guess from the hills' spacing, so that no length is to be given out. */
  metric: boolean;
  /** Null for what is too far off to be told from its neighbours. */
  toGround(pixel: Position): Point | null;
  shows(point: Point): boolean;
  /** Spans all that it shows. */
  outline: Point[];
}

const REACH_HEIGHTS = 2.5;
const USUAL_STEP_M = 0.16;

const within = ({ x, y, width, height }: Roi, pixel: Point | null): boolean =>
  pixel !== null && pixel[0] >= x && pixel[1] >= y && pixel[0] <= x + width && pixel[1] <= y + height;

/** The usual distance from a hill to the next in its row. */
export function stepOf(points: Point[]): number {
  const index = new PointIndex(points);
  return median(points.map((point, i) => distance(point, points[index.neighbours(i, 1)[0] ?? i])));
}

export function calibratedView(view: View, frame: Roi, { seedlings }: SeedlingsRecord): HillView {
  const { fromPixel } = groundPlane(
    view,
    seedlings.filter(({ score }) => score !== null),
  );
  const [project, reachM] = [pictureProjector(view), REACH_HEIGHTS * view.mount.heightM];
  return {
    metric: true,
    toGround({ x, y }) {
      const point = fromPixel([x, y]);
      return point && norm(point) < reachM ? point : null;
    },
    shows: (point) => norm(point) < reachM && within(frame, project([...point, 0])),
    outline: footprint(view, reachM),
  };
}

/** Without a calibrated camera, the hills of one frame give the perspective and a rough scale. */
export function viewFromHills(frame: Roi, { seedlings }: SeedlingsRecord, rig?: Rig): HillView {
  const pixels = seedlings.map(({ x, y }): Point => [x, y]);
  const plane = planeFromHills(pixels);
  const points = pixels.map(plane.fromPixel).filter((point) => point !== null);
  const scale = USUAL_STEP_M / stepOf(points);
  const centre = [0, 1].map((axis) => median(points.map((point) => point[axis])));
  const yawRad = radians(rig?.mount?.yawDeg ?? 0);
  const turned = (point: Point, headingRad: number) => toWorld({ at: [0, 0], headingRad }, point);
  const fromPlane = ([x, y]: Point) => turned([(x - centre[0]) * scale, (centre[1] - y) * scale], yawRad);
  const outline = points.map(fromPlane);
  const reach = 1.1 * Math.max(...outline.map(norm));
  return {
    metric: false,
    toGround({ x, y }) {
      const point = plane.fromPixel([x, y]);
      return point && norm(fromPlane(point)) < reach ? fromPlane(point) : null;
    },
    shows(point) {
      const [right, up] = turned(point, -yawRad);
      return norm(point) < reach && within(frame, plane.toPixel([centre[0] + right / scale, centre[1] - up / scale]));
    },
    outline,
  };
}

export function sightingsOf({ seedlings, missing, doubtful }: SeedlingsRecord, view: HillView): Sighting[] {
  const of = (kind: SiteKind, sites: (Position & { row: number | null })[]) =>
    sites.flatMap((site) => {
      const at = view.toGround(site);
      return at ? [{ at, kind, row: site.row }] : [];
    });
  return [...of("standing", seedlings), ...of("missing", missing), ...of("doubtful", doubtful)];
}

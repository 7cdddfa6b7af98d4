import KDBush from "kdbush";
import type { Point } from "../records/raster.ts";
import { distance } from "./vectors.ts";

/** Neighbour searches among fixed points. Results are indices into `points`. */
export class PointIndex {
  readonly points: readonly Point[];
  private readonly tree: KDBush;
  /** Where the last search ended: the next one usually needs about the same. */
  private reach = 1;

  constructor(points: readonly Point[]) {
    this.points = points;
    this.tree = new KDBush(points.length, 16);
    for (const [x, y] of points) this.tree.add(x, y);
    this.tree.finish();
  }

  /** Every index, in an order that keeps near points together. Searching in this order is several times faster. */
  get order(): number[] {
    return Array.from(this.tree.ids);
  }

  within([x, y]: Point, radius: number): number[] {
    return this.tree.within(x, y, radius);
  }

  closest(to: Point, radius: number): number | undefined {
    return this.closestOf(this.within(to, radius), to, 1)[0];
  }

  /** The `count` points nearest to `to`, nearest first. */
  nearest(to: Point, count: number): number[] {
    const wanted = Math.min(count, this.points.length);
    let found = this.within(to, this.reach);
    while (found.length < wanted && this.reach < Infinity) {
      this.reach *= 1.5;
      found = this.within(to, this.reach);
    }
    const nearest = this.closestOf(found, to, wanted);
    this.reach = 1.15 * distance(to, this.points[nearest[wanted - 1]] ?? to) || 1;
    return nearest;
  }

  /** The `count` points nearest to point `i`, without itself. */
  neighbours(i: number, count: number): number[] {
    return this.nearest(this.points[i], count + 1).filter((j) => j !== i);
  }

  private closestOf(candidates: number[], to: Point, count: number): number[] {
    const [best, distances]: number[][] = [[], []];
    for (const candidate of candidates) {
      const away = distance(to, this.points[candidate]);
      if (best.length === count && away >= distances[count - 1]) continue;
      let at = Math.min(best.length, count - 1);
      for (; at > 0 && distances[at - 1] > away; at--) {
        best[at] = best[at - 1];
        distances[at] = distances[at - 1];
      }
      best[at] = candidate;
      distances[at] = away;
    }
    return best;
  }
}

import type { LodgedRegion } from "../records/lodging.ts";
import type { Painter } from "./overlay.ts";

/** Outlines each lodged patch in white, which shows on every tint. */
export function paintRegions(regions: LodgedRegion[]): Painter {
  return (context, unit) => {
    context.beginPath();
    for (const ring of regions.flatMap(({ polygon, holes }) => [polygon, ...holes])) {
      context.moveTo(...ring[0]);
      for (const point of ring.slice(1)) context.lineTo(...point);
      context.closePath();
    }
    context.lineJoin = "round";
    context.lineWidth = 2 * unit;
    context.strokeStyle = "#fff";
    context.stroke();
  };
}

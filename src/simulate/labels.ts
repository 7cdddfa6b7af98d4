import { BACKGROUND, HARVESTED, IGNORE, LODGED, UPRIGHT } from "../records/classes.ts";
import type { Mask } from "../records/raster.ts";
import { boxBlur } from "./blur.ts";
import type { Rendering } from "./render.ts";

const [DOUBTFUL_FROM_DEG, LODGED_FROM_DEG] = [30, 45];

/** Tags hold a class, or mark the soil under one, or hold the lean of a stalk in tenths of a degree. */
const [GROUND, LEAN] = [8, 16];
export const classTag = (classIndex: number): number => classIndex;
export const groundTag = (classIndex: number): number => GROUND + classIndex;
export const leanTag = (angleDeg: number): number => LEAN + Math.round(10 * angleDeg);

/** The true lean of the crop at each pixel, in degrees from the vertical. NaN where no stalk of it is seen. */
export function leanMap({ tags }: Rendering): Float32Array {
  const leanDeg = new Float32Array(tags.length);
  for (let i = 0; i < tags.length; i++) leanDeg[i] = tags[i] < LEAN ? Number.NaN : (tags[i] - LEAN) / 10;
  return leanDeg;
}

function classOf(tag: number): number {
  if (tag < LEAN) return tag % GROUND;
  if (tag < leanTag(DOUBTFUL_FROM_DEG)) return UPRIGHT;
  return tag < leanTag(LODGED_FROM_DEG) ? IGNORE : LODGED;
}

/** Regions as a person would outline them: the class that wins a local vote, so that gaps belong to the crop around. */
export function regionMask(rendering: Rendering): Mask {
  const { width, height, tags } = rendering;
  const radius = Math.ceil(Math.max(width, height) / 100);
  const data = new Uint8Array(tags.length);
  const classes = new Uint8Array(tags.length);
  for (let i = 0; i < tags.length; i++) classes[i] = classOf(tags[i]);
  const best = new Float32Array(tags.length);
  for (const classIndex of [BACKGROUND, UPRIGHT, LODGED, HARVESTED, IGNORE]) {
    if (!classes.includes(classIndex)) continue;
    const votes = new Float32Array(tags.length);
    // Soil under a crop does not know whether the crop above it stands.
    for (let i = 0; i < tags.length; i++)
      if (classes[i] === classIndex) votes[i] = tags[i] === groundTag(UPRIGHT) ? 0.15 : 1;
    const shares = boxBlur(votes, rendering, radius);
    for (let i = 0; i < tags.length; i++) {
      if (shares[i] <= best[i]) continue;
      best[i] = shares[i];
      data[i] = classIndex;
    }
  }
  return { width, height, data };
}

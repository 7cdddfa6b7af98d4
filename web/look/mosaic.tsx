import type { Roi } from "../../src/geometry/rig.ts";
import type { Size } from "../../src/records/raster.ts";
import { clamp } from "../../src/records/statistics.ts";
import { CUT_PX, MAX_WINDOW_PX } from "../../src/server/api.ts";
import { address } from "../client.ts";
import { useSettled } from "../hooks.ts";

/** The square that is cut out to be corrected: in the middle of what is in view. */
export function cutWindow(view: Roi, size: Size, cutPx: number): Roi {
  const [width, height] = [Math.min(cutPx, size.width), Math.min(cutPx, size.height)];
  const x = Math.round(clamp(view.x + (view.width - width) / 2, 0, size.width - width));
  const y = Math.round(clamp(view.y + (view.height - height) / 2, 0, size.height - height));
  return { x, y, width, height };
}

export function cutAddress(path: string, window: Roi, cutPx: number): string {
  return address("window", {
    path,
    ...window,
    size: Math.round((CUT_PX * Math.max(window.width, window.height)) / cutPx),
  });
}

/** What is in view, read from the file once the view rests, over the coarse picture of the whole. */
export function SharpWindow({ path, size, view, scale }: { path: string; size: Size; view: Roi; scale: number }) {
  const [window, density] = useSettled([view, Math.min(1, scale * devicePixelRatio)] as const);
  const sidePx = Math.max(window.width, window.height);
  if (sidePx > MAX_WINDOW_PX || sidePx * density < 16) return null;
  const share = (px: number, whole: number) => `${(100 * px) / whole}%`;
  const place = {
    left: share(window.x, size.width),
    top: share(window.y, size.height),
    width: share(window.width, size.width),
    height: share(window.height, size.height),
  };
  const url = address("window", { path, ...window, size: Math.round(sidePx * density) });
  return <img key={url} class="window" src={url} style={place} alt="" />;
}

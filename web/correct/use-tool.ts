import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { distance } from "../../src/geometry/vectors.ts";
import type { Point, Size } from "../../src/records/raster.ts";
import { round } from "../../src/records/round.ts";
import { clamp, median } from "../../src/records/statistics.ts";
import type { Mark } from "../../src/server/api.ts";
import { useKeys } from "../hooks.ts";
import { cornersOf } from "../parts/layers.tsx";
import { TAP_PX, type Tool } from "../parts/viewer.tsx";
import { markAt } from "./marks.tsx";
import { newId } from "./use-labels.ts";

export type ToolName = "brush" | "polygon" | "hill" | "erase" | "move";

/** How far apart a stroke's points are on the screen. */
const STEP_PX = 3;
/** The first hill's box on the screen, when there is no other to take the size from. */
const FIRST_BOX_PX = 32;
const NEIGHBOURS = 6;
const MAX_STROKE_POINTS = 5000;

interface Sheet {
  size: Size;
  marks: Mark[];
  change(marks: Mark[]): void;
}

/** Perspective changes the size of hills, so a new one takes that of the nearest. */
function boxAround([x, y]: Point, marks: Mark[], scale: number): Point[] {
  const near = marks.toSorted((a, b) => distance(a.points[0], [x, y]) - distance(b.points[0], [x, y]));
  const [width, height] = [0, 1].map(
    (axis) =>
      median(near.slice(0, NEIGHBOURS).map(({ points: [a, b] }) => Math.abs(b[axis] - a[axis]))) ||
      FIRST_BOX_PX / scale,
  );
  return cornersOf({ x, y, width, height });
}

/** The pointer's handlers for a tool, the mark that is being drawn, and where the pointer is. */
export function useTool(name: ToolName, label: string, widthPx: number, { size, marks, change }: Sheet) {
  // A signal, as several pointer events may come between two renderings.
  const drawn = useSignal<Point[]>([]);
  const pointer = useSignal<Point | undefined>(undefined);
  const cancel = () => {
    drawn.value = [];
  };
  useLayoutEffect(cancel, [name]);

  const inside = ([x, y]: Point): Point => [round(clamp(x, 0, size.width), 1), round(clamp(y, 0, size.height), 1)];
  const isOutside = (point: Point) => distance(point, inside(point)) > 1;
  const markOf = (kind: Mark["kind"], points: Point[]): Mark => ({
    id: newId(),
    label,
    kind,
    points: points.map(inside),
    widthPx: kind === "stroke" ? widthPx : undefined,
  });
  const add = (kind: Mark["kind"], points: Point[]) => {
    if (!points.every(isOutside)) change([...marks, markOf(kind, points)]);
    cancel();
  };
  const removeAt = (point: Point) => {
    const hit = markAt(marks, point);
    if (hit) change(marks.filter((mark) => mark !== hit));
    return hit !== undefined;
  };
  const closePolygon = () => drawn.value.length >= 3 && add("polygon", drawn.value);
  const extend = (point: Point) => {
    drawn.value = [...drawn.value, point];
  };
  useKeys({ escape: cancel, ...(name === "polygon" && drawn.value.length > 0 && { enter: closePolygon }) });

  const tools: Record<ToolName, Tool | undefined> = {
    brush: {
      down: extend,
      move(point, isDown, scale) {
        const last = isDown && drawn.value.length < MAX_STROKE_POINTS && drawn.value.at(-1);
        if (last && distance(last, point) * scale >= STEP_PX) extend(point);
      },
      up: () => add("stroke", drawn.value),
      cancel,
    },
    polygon: {
      up(point, scale) {
        const isNear = (corner?: Point) => corner && distance(corner, point) * scale < TAP_PX;
        if (isNear(drawn.value[0]) || isNear(drawn.value.at(-1))) closePolygon();
        else extend(point);
      },
    },
    hill: {
      down: extend,
      up(point, scale) {
        const [start = point] = drawn.value;
        cancel();
        if ([0, 1].every((axis) => Math.abs(start[axis] - point[axis]) * scale > TAP_PX / 2)) {
          add("rectangle", [start, point]);
        } else if (!removeAt(point) && !isOutside(point)) add("rectangle", boxAround(point, marks, scale));
      },
      cancel,
    },
    erase: { up: removeAt },
    move: undefined,
  };

  const chosen = tools[name];
  const tool: Tool | undefined = chosen && {
    ...chosen,
    move(...event) {
      pointer.value = event[0];
      chosen.move?.(...event);
    },
  };
  const kind = name === "brush" ? "stroke" : name === "hill" ? "rectangle" : "polygon";
  const points = kind === "stroke" ? drawn.value : [...drawn.value, pointer.value ?? drawn.value[0]];
  const draft = drawn.value.length > 0 ? [{ ...markOf(kind, points), id: "draft" }] : [];
  return { tool, draft, pointer: pointer.value };
}

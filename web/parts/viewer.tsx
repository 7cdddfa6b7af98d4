import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Roi } from "../../src/geometry/rig.ts";
import { distance } from "../../src/geometry/vectors.ts";
import type { Point, Size } from "../../src/records/raster.ts";
import { clamp, mean } from "../../src/records/statistics.ts";
import { useKeys, useSize } from "../hooks.ts";
import { t } from "../language.ts";
import { IconButton } from "./icon.tsx";

/** The zoom ends at the larger of these: so many times the whole picture, or so many screen pixels to one of its own. */
const [MAX_ZOOM, MAX_SCALE] = [16, 4];
/** How far a finger may slip in a tap. */
export const TAP_PX = 10;
const MARGIN_PX = 12;

/** What the main button or one finger does. Points are in the picture's pixels, and `scale` is the screen's to those. */
export interface Tool {
  down?(point: Point, scale: number): void;
  move?(point: Point, isDown: boolean, scale: number): void;
  up?(point: Point, scale: number): void;
  /** A second finger came down, so the first was the start of a pinch. */
  cancel?(): void;
}

interface Props {
  size: Size;
  /** Without one, dragging moves the picture. */
  tool?: Tool;
  /** The layers, each of which fills the picture. `view` is the part of it that is in sight. */
  children(scale: number, view: Roi): ComponentChildren;
  /** Stays in place as the picture moves. */
  corner?(scale: number): ComponentChildren;
  onTap?(point: Point, scale: number): void;
  controls?: ComponentChildren;
}

/** Zoom and pan by wheel, keys, buttons and fingers. */
export function Viewer({ size, tool, children, corner, onTap, controls }: Props) {
  const [ref, stage] = useSize<HTMLDivElement>();
  // `x` and `y` are the point in the middle of the stage, as shares of the picture.
  const [view, setView] = useState({ zoom: 1, x: 0.5, y: 0.5 });
  const gesture = useRef({ pointers: new Map<number, Point>(), drawing: false, from: [0, 0] as Point }).current;
  const fit = Math.max(
    1e-6,
    Math.min((stage.width - 2 * MARGIN_PX) / size.width, (stage.height - 2 * MARGIN_PX) / size.height),
  );
  const scale = fit * view.zoom;
  const [width, height] = [size.width * scale, size.height * scale];

  const fromMiddle = ({ clientX, clientY }: MouseEvent): Point => {
    const { left = 0, top = 0 } = ref.current?.getBoundingClientRect() ?? {};
    return [clientX - left - stage.width / 2, clientY - top - stage.height / 2];
  };
  const inPicture = ([x, y]: Point): Point => [view.x * size.width + x / scale, view.y * size.height + y / scale];

  /** Zooms by `factor`, and brings what lay under `from` under `to`. */
  const shift = (factor: number, from: Point = [0, 0], to = from) =>
    setView((old) => {
      const zoom = clamp(old.zoom * factor, 1, Math.max(MAX_ZOOM, MAX_SCALE / fit));
      const moved = (axis: number, side: number) => (from[axis] / old.zoom - to[axis] / zoom) / (fit * side);
      return { zoom, x: clamp(old.x + moved(0, size.width), 0, 1), y: clamp(old.y + moved(1, size.height), 0, 1) };
    });
  const [zoomIn, zoomOut, reset] = [() => shift(1.5), () => shift(1 / 1.5), () => setView({ zoom: 1, x: 0.5, y: 0.5 })];
  useKeys({ "+": zoomIn, "=": zoomIn, "-": zoomOut, "0": reset });

  const onPointerDown = (event: PointerEvent) => {
    ref.current?.setPointerCapture(event.pointerId);
    gesture.pointers.set(event.pointerId, fromMiddle(event));
    gesture.from = fromMiddle(event);
    if (gesture.drawing) tool?.cancel?.();
    gesture.drawing = tool !== undefined && event.button === 0 && gesture.pointers.size === 1;
    if (gesture.drawing) tool?.down?.(inPicture(fromMiddle(event)), scale);
  };
  const onPointerMove = (event: PointerEvent) => {
    const { pointers, drawing } = gesture;
    if (drawing || pointers.size === 0) return tool?.move?.(inPicture(fromMiddle(event)), drawing, scale);
    const before = [...pointers.values()];
    const after = [...pointers.set(event.pointerId, fromMiddle(event)).values()];
    const middle = (points: Point[]): Point => [mean(points.map(([x]) => x)), mean(points.map(([, y]) => y))];
    const spread = ([a, b = a]: Point[]) => Math.hypot(a[0] - b[0], a[1] - b[1]) || 1;
    shift(spread(after) / spread(before), middle(before), middle(after));
  };
  const onPointerEnd = (event: PointerEvent) => {
    gesture.pointers.delete(event.pointerId);
    if (gesture.drawing && event.type === "pointerup") tool?.up?.(inPicture(fromMiddle(event)), scale);
    else if (gesture.drawing) tool?.cancel?.();
    else if (distance(gesture.from, fromMiddle(event)) < TAP_PX) onTap?.(inPicture(gesture.from), scale);
    gesture.drawing = false;
  };
  const onWheel = (event: WheelEvent) => {
    event.preventDefault();
    shift(2 ** (-clamp(event.deltaY, -100, 100) / 250), fromMiddle(event));
  };

  const [[left, top], [right, bottom]] = [-0.5, 0.5].map((side) => {
    const [x, y] = inPicture([side * stage.width, side * stage.height]);
    return [Math.round(clamp(x, 0, size.width)), Math.round(clamp(y, 0, size.height))];
  });
  const place = { width: `${width}px`, height: `${height}px`, translate: `${-view.x * width}px ${-view.y * height}px` };
  return (
    <div class="viewer">
      <div
        class={tool ? "stage drawing" : "stage"}
        role="application"
        ref={ref}
        {...{ onPointerDown, onPointerMove, onWheel, onPointerUp: onPointerEnd, onPointerCancel: onPointerEnd }}
        onContextMenu={(event) => event.preventDefault()}
      >
        <div class="picture" style={place}>
          {children(scale, { x: left, y: top, width: right - left, height: bottom - top })}
        </div>
        {corner?.(scale)}
      </div>
      <div class="bar">
        {controls}
        <span class="grow" />
        <IconButton name="minus" label={t().zoomOut} onClick={zoomOut} />
        <IconButton name="plus" label={t().zoomIn} onClick={zoomIn} />
        <IconButton name="fit" label={t().fit} onClick={reset} />
      </div>
    </div>
  );
}

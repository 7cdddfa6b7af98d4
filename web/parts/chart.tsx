import type { Point } from "../../src/records/raster.ts";
import { useSize } from "../hooks.ts";
import { clock, figure } from "../language.ts";

const [LEFT_PX, RIGHT_PX, TOP_PX, BOTTOM_PX] = [40, 16, 8, 20];

interface Props {
  label: string;
  /** Seconds and a value. Null breaks the line: what was not measured is not drawn as 0. */
  points: [number, number | null][];
  endS: number;
  top: number;
  format?(value: number): string;
  cursorS?: number;
}

export function Chart({ label, points, endS, top, cursorS, format = (value) => figure(value, 2) }: Props) {
  const [ref, { width, height }] = useSize<HTMLDivElement>();
  const place = (seconds: number, value: number): Point => [
    LEFT_PX + (seconds / (endS || 1)) * (width - LEFT_PX - RIGHT_PX),
    TOP_PX + (1 - value / (top || 1)) * (height - TOP_PX - BOTTOM_PX),
  ];
  const line = points.map(([seconds, value], i) => {
    if (value === null) return "";
    return `${(points[i - 1]?.[1] ?? null) === null ? "M" : "L"}${place(seconds, value)}h0`;
  });
  return (
    <div class="chart" ref={ref}>
      <svg role="img" aria-label={label}>
        {[0, top / 2, top].map((value) => (
          <g key={value}>
            <path class="grid" d={`M${place(0, value)}H${width - RIGHT_PX}`} />
            <text x={LEFT_PX - 6} y={place(0, value)[1] + 4} text-anchor="end">
              {format(value)}
            </text>
          </g>
        ))}
        {[0, 0.5, 1].map((share) => (
          <text key={share} x={place(share * endS, 0)[0]} y={height - 4} text-anchor="middle">
            {clock(share * endS)}
          </text>
        ))}
        <path class="line" d={line.join("")} />
        {cursorS !== undefined && <path class="cursor" d={`M${place(cursorS, 0)}V${TOP_PX}`} />}
      </svg>
    </div>
  );
}

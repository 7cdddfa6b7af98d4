import type { Vector } from "../geometry/camera.ts";
import type { Rgb } from "./colour.ts";
import { ShadeMap } from "./shade-map.ts";
import type { View } from "./view.ts";

/** Samples along each side of a pixel. */
export const SAMPLES = 2;
/** Colours are packed as three 10-bit channels with white at this level, which leaves room for highlights. */
export const WHITE = 512;
/** Set in a packed colour that already holds its light and shade. */
export const SOLID = 1 << 30;
const NEAREST_M = 0.12;

function pack(colour: Rgb, gain: number): number {
  const level = Math.max(0, gain) * WHITE;
  return (
    (Math.min(1023, colour[0] * level) << 20) |
    (Math.min(1023, colour[1] * level) << 10) |
    Math.min(1023, colour[2] * level)
  );
}

/** A supersampled z-buffer that takes tapered strokes and flat polygons, in world metres and in any order. */
export class Stage {
  readonly view: View;
  readonly width: number;
  readonly height: number;
  /** 1 / depth, which is linear across the picture. 0 where nothing is drawn. */
  readonly nearness: Float32Array;
  readonly colours: Int32Array;
  readonly tags: Uint16Array;
  readonly skyShade: ShadeMap;
  readonly sunShade: ShadeMap;
  /** Stored with all that is drawn from now on. Its meaning is the caller's. */
  tag = 0;
  /** Foliage casts and takes shade. Solid things, such as trees and machines, keep the colours they are given. */
  solid = false;
  /** Column, row, nearness and half width of the pen, in samples, then those of its previous point. */
  private readonly pen = new Float64Array(8);

  constructor(view: View, towardSun: Vector) {
    this.view = view;
    this.width = view.camera.width * SAMPLES;
    this.height = view.camera.height * SAMPLES;
    this.nearness = new Float32Array(this.width * this.height);
    this.colours = new Int32Array(this.nearness.length);
    this.tags = new Uint16Array(this.nearness.length);
    this.skyShade = new ShadeMap(view, [0, 0, 1], 224);
    this.sunShade = new ShadeMap(view, towardSun, 320);
  }

  /** Starts a stroke. */
  moveTo(x: number, y: number, z: number, widthM: number): void {
    const { pen, view } = this;
    const { camera, axes } = view;
    const depth = view.along(axes.z, x, y, z);
    const nearness = depth > NEAREST_M ? 1 / depth : 0;
    pen[0] = SAMPLES * (camera.cx + 0.5 + camera.fx * view.along(axes.x, x, y, z) * nearness);
    pen[1] = SAMPLES * (camera.cy + 0.5 + camera.fy * view.along(axes.y, x, y, z) * nearness);
    pen[2] = nearness;
    pen[3] = (SAMPLES / 2) * camera.fx * widthM * nearness;
  }

  /** Continues the stroke as a ribbon that faces the camera. A piece that reaches behind the lens is left out. */
  lineTo(x: number, y: number, z: number, widthM: number, colour: Rgb, gain: number): void {
    const { pen } = this;
    pen[4] = pen[0];
    pen[5] = pen[1];
    pen[6] = pen[2];
    pen[7] = pen[3];
    this.moveTo(x, y, z, widthM);
    if (!this.solid) {
      this.skyShade.mark(x, y, z);
      this.sunShade.mark(x, y, z);
    }
    if (pen[2] > 0 && pen[6] > 0) this.fillRibbon(pack(colour, gain) | (this.solid ? SOLID : 0));
  }

  /** Walks along the picture axis on which the ribbon is longer, and fills a span across it at each step. */
  private fillRibbon(packed: number): void {
    const { pen, nearness, colours, tags, tag, width, height } = this;
    const major = Math.abs(pen[1] - pen[5]) > Math.abs(pen[0] - pen[4]) ? 1 : 0;
    const from = pen[major] < pen[4 + major] ? 0 : 4;
    const to = 4 - from;
    const start = pen[from + major];
    const first = Math.max(0, Math.ceil(start - 0.5)) | 0;
    const end = Math.min(major ? height : width, Math.ceil(pen[to + major] - 0.5)) | 0;
    if (first >= end) return;
    const perStep = 1 / (pen[to + major] - start);
    const slope = (pen[to + 1 - major] - pen[from + 1 - major]) * perStep;
    const stretch = Math.sqrt(1 + slope * slope);
    const nearStep = (pen[to + 2] - pen[from + 2]) * perStep;
    const halfStep = (pen[to + 3] - pen[from + 3]) * perStep * stretch;
    const lead = first + 0.5 - start;
    let centre = pen[from + 1 - major] + lead * slope + 0.5;
    let near = pen[from + 2] + lead * nearStep;
    let half = pen[from + 3] * stretch + lead * halfStep;
    const stride = major ? width : 1;
    const spanStride = major ? 1 : width;
    const spanEnd = major ? width : height;
    // One side of a broad ribbon is an eighth darker, as a folded leaf or a round stem is.
    const shaded = half > 1.5 ? packed - ((packed >> 3) & 0x7f1fc7f) : packed;
    for (let step = first; step < end; step++, centre += slope, near += nearStep, half += halfStep) {
      const high = Math.min(spanEnd, (centre + half) | 0);
      const middle = centre | 0;
      for (let across = Math.max(0, (centre - half) | 0); across < high; across++) {
        const at = step * stride + across * spanStride;
        if (near <= nearness[at]) continue;
        nearness[at] = near;
        colours[at] = across < middle ? packed : shaded;
        tags[at] = tag;
      }
    }
  }

  /** Fills a flat, convex, solid polygon. One that reaches behind the lens is left out. */
  polygon(corners: Vector[], colour: Rgb, gain: number): void {
    const points = corners.map((corner) => {
      this.moveTo(...corner, 0);
      return [...this.pen.subarray(0, 3)];
    });
    if (points.some((point) => point[2] === 0)) return;
    const packed = pack(colour, gain) | SOLID;
    const rows = points.map((point) => point[1]);
    const end = Math.min(this.height, Math.max(...rows));
    for (let row = Math.max(0, Math.floor(Math.min(...rows))); row < end; row++) {
      const crossings = points.flatMap((a, i) => {
        const b = points[(i + 1) % points.length];
        const share = (row + 0.5 - a[1]) / (b[1] - a[1]);
        return share >= 0 && share < 1 ? [{ x: a[0] + share * (b[0] - a[0]), near: a[2] + share * (b[2] - a[2]) }] : [];
      });
      if (crossings.length < 2) continue;
      const [left, right] = crossings.sort((a, b) => a.x - b.x);
      for (let x = Math.max(0, Math.round(left.x)); x < Math.min(this.width, Math.round(right.x)); x++) {
        const near = left.near + ((right.near - left.near) * (x + 0.5 - left.x)) / (right.x - left.x);
        const at = row * this.width + x;
        if (near <= this.nearness[at]) continue;
        this.nearness[at] = near;
        this.colours[at] = packed;
        this.tags[at] = this.tag;
      }
    }
  }
}

import type { Vector } from "../geometry/camera.ts";
import { clamp } from "../records/statistics.ts";
import { boxBlur } from "./blur.ts";
import { mix } from "./noise.ts";
import type { View } from "./view.ts";

const REACH_M = 150;
const MARGIN_M = 1;
/** Strokes mark only their ends, so finer cells would stay empty. */
const FINEST_CELL_M = 0.02;

/** The height of the foliage that light from one direction meets first. Cells grow with distance, as pixels do. */
export class ShadeMap {
  private heights: Float32Array;
  private readonly side: number;
  private readonly slopeX: number;
  private readonly slopeY: number;
  private readonly eyeY: number;
  private readonly kneeM: number;
  private readonly left: number;
  private readonly near: number;
  private readonly cellsPerUnit: number;

  constructor(view: View, towardLight: Vector, maxSide: number) {
    this.slopeX = towardLight[0] / towardLight[2];
    this.slopeY = towardLight[1] / towardLight[2];
    this.eyeY = view.eye[1];
    this.kneeM = 2 + 2 * view.eye[2];
    const across: number[] = [];
    const ahead: number[] = [];
    for (let i = 0; i < 25; i++) {
      const seen = view.groundAt(
        (view.camera.width * (i % 5)) / 4,
        (view.camera.height * Math.floor(i / 5)) / 4,
        REACH_M,
      );
      for (const margin of [-MARGIN_M, MARGIN_M]) {
        const [x, y] = [seen[0] + margin - this.slopeX / 2, seen[1] - this.eyeY + margin - this.slopeY / 2];
        across.push(x * this.shrink(x, y));
        ahead.push(y * this.shrink(x, y));
      }
    }
    this.left = Math.min(...across);
    this.near = Math.min(...ahead);
    const span = Math.max(Math.max(...across) - this.left, Math.max(...ahead) - this.near);
    this.side = Math.min(maxSide, Math.ceil((span * this.kneeM) / FINEST_CELL_M));
    this.cellsPerUnit = this.side / span;
    this.heights = new Float32Array(this.side * this.side);
  }

  private shrink(x: number, y: number): number {
    return 1 / (this.kneeM + Math.sqrt(x * x + y * y));
  }

  mark(x: number, y: number, z: number): void {
    const u = x - z * this.slopeX;
    const v = y - z * this.slopeY - this.eyeY;
    const shrink = this.shrink(u, v);
    const column = Math.floor((u * shrink - this.left) * this.cellsPerUnit + 0.5);
    const row = Math.floor((v * shrink - this.near) * this.cellsPerUnit + 0.5);
    if (column < 0 || row < 0 || column >= this.side || row >= this.side) return;
    const cell = row * this.side + column;
    if (z > this.heights[cell]) this.heights[cell] = z;
  }

  soften(radius: number): void {
    this.heights = boxBlur(this.heights, { width: this.side, height: this.side }, radius);
  }

  /** How far a point lies below the foliage that shades it. */
  buriedM(x: number, y: number, z: number): number {
    const { heights, side } = this;
    const u = x - z * this.slopeX;
    const v = y - z * this.slopeY - this.eyeY;
    const shrink = this.shrink(u, v);
    const column = clamp((u * shrink - this.left) * this.cellsPerUnit, 0, side - 1.001);
    const row = clamp((v * shrink - this.near) * this.cellsPerUnit, 0, side - 1.001);
    const cell = (row | 0) * side + (column | 0);
    const across = column - (column | 0);
    const near = mix(heights[cell], heights[cell + 1], across);
    const top = mix(near, mix(heights[cell + side], heights[cell + side + 1], across), row - (row | 0));
    return top > z ? top - z : 0;
  }
}

import { cameraAxes, type Intrinsics, type Mount, radians, type Vector } from "../geometry/camera.ts";
import type { Point, Size } from "../records/raster.ts";

export function pinhole({ width, height }: Size, fieldOfViewDeg: number): Intrinsics {
  const focal = Math.max(width, height) / 2 / Math.tan(radians(fieldOfViewDeg) / 2);
  return { width, height, fx: focal, fy: focal, cx: (width - 1) / 2, cy: (height - 1) / 2 };
}

/** A camera in the world. The world's frame is the machine's before it has travelled. */
export class View {
  readonly camera: Intrinsics;
  readonly mount: Mount;
  readonly eye: Vector;
  readonly axes: { x: Vector; y: Vector; z: Vector };

  constructor(camera: Intrinsics, mount: Mount, travelM = 0) {
    this.camera = camera;
    this.mount = mount;
    this.eye = [0, travelM, mount.heightM];
    this.axes = cameraAxes(mount);
  }

  /** A point's offset from the camera along one of `axes`. */
  along(axis: Vector, x: number, y: number, z: number): number {
    return (x - this.eye[0]) * axis[0] + (y - this.eye[1]) * axis[1] + (z - this.eye[2]) * axis[2];
  }

  /** Where a point in front of the camera lands, with pixel (i, j) covering i to i + 1 and j to j + 1. */
  project(x: number, y: number, z: number): Point {
    const { camera, axes } = this;
    const depth = this.along(axes.z, x, y, z);
    return [
      camera.cx + 0.5 + (camera.fx * this.along(axes.x, x, y, z)) / depth,
      camera.cy + 0.5 + (camera.fy * this.along(axes.y, x, y, z)) / depth,
    ];
  }

  /** Writes the direction through a point of the picture, scaled to a depth of 1. */
  ray(out: Vector, column: number, row: number): Vector {
    const { camera, axes } = this;
    const right = (column - 0.5 - camera.cx) / camera.fx;
    const down = (row - 0.5 - camera.cy) / camera.fy;
    for (let i = 0; i < 3; i++) out[i] = axes.z[i] + right * axes.x[i] + down * axes.y[i];
    return out;
  }

  /** The soil seen at a point of the picture, or the soil `limitM` deep in that direction if that is nearer. */
  groundAt(column: number, row: number, limitM: number): Point {
    const ray = this.ray([0, 0, 0], column, row);
    const depth = ray[2] < 0 ? Math.min(limitM, -this.eye[2] / ray[2]) : limitM;
    return [this.eye[0] + ray[0] * depth, this.eye[1] + ray[1] * depth];
  }

  /** Whether any of a ball may be in the picture. */
  sees(x: number, y: number, z: number, radiusM: number): boolean {
    const { camera, axes } = this;
    const depth = this.along(axes.z, x, y, z);
    const wide = Math.max(camera.cx + 1, camera.width - camera.cx) / camera.fx;
    const tall = Math.max(camera.cy + 1, camera.height - camera.cy) / camera.fy;
    return (
      depth > -radiusM &&
      Math.abs(this.along(axes.x, x, y, z)) < depth * wide + radiusM * Math.sqrt(1 + wide * wide) &&
      Math.abs(this.along(axes.y, x, y, z)) < depth * tall + radiusM * Math.sqrt(1 + tall * tall)
    );
  }

  /** Roughly the width that one pixel covers at a point. */
  pixelM(x: number, y: number, z: number): number {
    const { eye } = this;
    return Math.sqrt((x - eye[0]) ** 2 + (y - eye[1]) ** 2 + (z - eye[2]) ** 2) / this.camera.fx;
  }
}

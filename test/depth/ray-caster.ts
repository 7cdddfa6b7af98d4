// A field of flat-topped crop with sunken boxes in it. It shares no geometry with the code under test.
import { Random } from "../../src/records/random.ts";

export const D415 = {
  camera: { width: 640, height: 480, fx: 615, fy: 615, cx: 319.5, cy: 239.5 },
  mount: { heightM: 2, pitchDeg: 25, rollDeg: 0 },
};
export const ZED_2I = {
  camera: { width: 1920, height: 1080, fx: 1066, fy: 1066, cx: 959.5, cy: 539.5 },
  mount: { heightM: 2.9, pitchDeg: 30, rollDeg: 0 },
};

/** The same rig with fewer pixels, which is quicker to cast and harder to measure. */
export function reduced({ camera: { width, height, fx, fy }, ...rest }, by) {
  const size = { width: width / by, height: height / by };
  return {
    ...rest,
    camera: { ...size, fx: fx / by, fy: fy / by, cx: (size.width - 1) / 2, cy: (size.height - 1) / 2 },
  };
}

const toRadians = Math.PI / 180;

/** The fixed-point iteration of OpenCV's undistortPoints, for k1 and k2. */
function straighten(u, v, [k1, k2]) {
  let [x, y] = [u, v];
  for (let i = 0; i < 20; i++) {
    const r2 = x * x + y * y;
    x = u / (1 + k1 * r2 + k2 * r2 * r2);
    y = v / (1 + k1 * r2 + k2 * r2 * r2);
  }
  return [x, y];
}

/**
 * `patches` are `{ x: [left, right], y: [near, far], angleDeg, label? }`, and do not touch. `walls` is the class that
 * their sides get. `noise` scales stereo noise of 1.2 mm × z², 1.5 cm of roughness and 15% of holes; with `waves` the
 * roughness is smooth rather than new in each pixel. Returns each patch's visible area beside the rasters.
 */
export function castField({ camera, mount }, options) {
  const { patches = [], standingM = 0.95, pitchOffDeg = 0, rollOffDeg = 0, walls = 1, noise = 1, seed = 1 } = options;
  const { width, height, fx, fy, cx, cy, distortion } = camera;
  const random = new Random(seed);
  const [pitch, roll] = [(mount.pitchDeg + pitchOffDeg) * toRadians, ((mount.rollDeg ?? 0) + rollOffDeg) * toRadians];
  const [sinP, cosP, sinR, cosR] = [Math.sin(pitch), Math.cos(pitch), Math.sin(roll), Math.cos(roll)];
  const ray = (column, row) => {
    let u = (column - cx) / fx;
    let v = (row - cy) / fy;
    if (distortion) [u, v] = straighten(u, v, distortion);
    const below = u * sinR + v * cosR;
    return { right: u * cosR - v * sinR, forward: cosP - below * sinP, fall: sinP + below * cosP };
  };
  const waves = Array.from({ length: 6 }, () => [random.normal(0, 25), random.normal(0, 25), random.uniform(0, 7)]);
  const bump = (x, y) =>
    options.waves
      ? waves.reduce((sum, [a, b, c]) => sum + Math.sin(a * x + b * y + c), 0) / Math.sqrt(3)
      : random.normal();
  const [depth, mask] = [new Float32Array(width * height).fill(Number.NaN), new Uint8Array(width * height)];
  const ids = new Int32Array(width * height).fill(-1);
  const areasM2 = patches.map(() => 0);
  const within = ({ x, y }, r, t) =>
    r.right * t > x[0] && r.right * t < x[1] && r.forward * t > y[0] && r.forward * t < y[1];
  for (let i = 0; i < depth.length; i++) {
    const [column, row] = [i % width, Math.floor(i / width)];
    const r = ray(column, row);
    let t = (mount.heightM - standingM) / r.fall;
    if (!(t > 0 && t < 60)) continue;
    const index = patches.findIndex((patch) => within(patch, r, t));
    let onWall = false;
    mask[i] = 1;
    if (index >= 0) {
      const patch = patches[index];
      const dropM = mount.heightM - standingM * Math.cos(patch.angleDeg * toRadians);
      onWall = !within(patch, r, dropM / r.fall);
      t = Math.min(dropM / r.fall, patch.x[r.right < 0 ? 0 : 1] / r.right, patch.y[r.forward < 0 ? 0 : 1] / r.forward);
      mask[i] = onWall ? Math.min(walls, patch.label ?? 2) : (patch.label ?? 2);
      if (mask[i] === 2) ids[i] = index;
      if (!onWall) {
        const [a, b] = [ray(column + 0.01, row), ray(column, row + 0.01)].map((next) => [
          next.right / next.fall - r.right / r.fall,
          next.forward / next.fall - r.forward / r.fall,
        ]);
        areasM2[index] += Math.abs(a[0] * b[1] - a[1] * b[0]) * dropM ** 2 * 1e4;
      }
    }
    if (noise && random.chance(0.15)) continue;
    if (noise && !onWall) t -= (noise * 0.015 * bump(r.right * t, r.forward * t)) / r.fall;
    if (noise) t += noise * 0.0012 * t * t * random.normal();
    if (t > 0 && t < 20) depth[i] = t;
  }
  const size = { width, height };
  return {
    depth: { ...size, data: depth },
    mask: { ...size, data: mask },
    ids,
    regionCount: patches.filter(({ label = 2 }) => label === 2).length,
    areasM2,
  };
}

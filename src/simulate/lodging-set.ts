import { encode } from "fast-png";
import { stringify } from "yaml";
import { encodeMask } from "../media/mask-png.ts";
import { LODGING_CLASSES } from "../records/classes.ts";
import { Random } from "../records/random.ts";
import type { DepthMap } from "../records/raster.ts";
import { lodgingScene } from "./lodging-scene.ts";
import { encodeJpeg, type SceneSet } from "./scene-set.ts";

const DEPTH_UNIT_M = 0.001;

/** As depth cameras write it: 16 bits, with 0 for the sky and all that is out of range. */
export function encodeDepth({ width, height, data }: DepthMap): Uint8Array {
  const units = Uint16Array.from(data, (depthM) =>
    depthM / DEPTH_UNIT_M < 65535 ? Math.round(depthM / DEPTH_UNIT_M) : 0,
  );
  return encode({ width, height, data: units, depth: 16, channels: 1 });
}

export const lodgingSet: SceneSet = {
  header: { "classes.txt": `${LODGING_CLASSES.join("\n")}\n` },
  async scene({ seed, split, name, size, geometry }) {
    const { image, mask, depth, camera, mount } = lodgingScene(seed, { size });
    return {
      [`masks/${split}/${name}.png`]: encodeMask(mask),
      [`images/${split}/${name}.jpg`]: await encodeJpeg(image, new Random(seed)),
      ...(geometry && {
        [`depth/${split}/${name}.png`]: encodeDepth(depth),
        [`rigs/${split}/${name}.yaml`]: stringify({ camera, mount, depth: { unitM: DEPTH_UNIT_M } }),
      }),
    };
  },
};

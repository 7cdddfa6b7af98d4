import type { Random } from "../records/random.ts";
import type { Point } from "../records/raster.ts";
import { clamp } from "../records/statistics.ts";
import { mixed, type Rgb } from "./colour.ts";
import { scatter } from "./noise.ts";
import type { Stage } from "./stage.ts";

const BARK: Rgb = [0.36, 0.31, 0.25];

/** A tree or a bush: lobes of leaves, each lit from above, around a trunk. */
export function drawTree(stage: Stage, [x, y]: Point, heightM: number, leaf: Rgb, random: Random): void {
  const crownM = heightM * random.uniform(0.25, 0.6);
  const leafM = Math.max(1.3 * stage.view.pixelM(x, y, 0), Math.min(0.3, heightM * random.uniform(0.015, 0.04)));
  // Bamboo, willows and conifers hang in streaks.
  const [streakX, streakZ] = random.chance(0.3) ? [scatter(random, 4), random.uniform(-5, 5)] : [0, 0];
  const dapple = random.uniform(0.3, 0.9);
  stage.moveTo(x, y, 0, heightM / 30);
  stage.lineTo(
    x + scatter(random, 0.3 * crownM),
    y - crownM * random.next(),
    0.7 * heightM,
    heightM / 70,
    BARK,
    random.uniform(0.5, 1.8),
  );
  for (let lobe = 0; lobe < 22; lobe++) {
    const level = random.uniform(0.08, 0.9);
    const reach = crownM * Math.sqrt(1 - level * level);
    const centre = [x + random.uniform(-reach, reach), y + random.uniform(-reach, reach), level * heightM];
    const radiusM = crownM * random.uniform(0.2, 0.45);
    const colour = mixed(leaf, [0.6, 0.62, 0.25], 0.3 * random.next(), random.uniform(0.7, 1.1) * (0.55 + 0.6 * level));
    for (let left = clamp(5 * (radiusM / leafM) ** 2, 3, 260); left > 0; left--) {
      const up = scatter(random, 1.2);
      const [u, v, w] = [
        centre[0] + scatter(random, 1.5 * radiusM),
        centre[1] + scatter(random, 1.5 * radiusM),
        centre[2] + up * radiusM,
      ];
      stage.moveTo(u, v, w, leafM);
      stage.lineTo(
        u + (streakX + scatter(random, 3)) * leafM,
        v + scatter(random, 3 * leafM),
        w + (streakZ + scatter(random, 2)) * leafM,
        0.5 * leafM,
        colour,
        0.85 + 0.55 * up + scatter(random, dapple),
      );
    }
  }
}

export function drawPalm(stage: Stage, [x, y]: Point, heightM: number, leaf: Rgb, random: Random): void {
  const topX = x + scatter(random, 0.2 * heightM);
  stage.moveTo(x, y, 0, 0.35);
  stage.lineTo(topX, y, heightM, 0.22, BARK, random.uniform(0.6, 1.6));
  for (let frond = 0; frond < 24; frond++) {
    const [turn, rise, gain] = [random.uniform(0, 2 * Math.PI), random.uniform(-0.5, 1.3), random.uniform(0.4, 1.3)];
    stage.moveTo(topX, y, heightM, 0.1);
    for (let out = 0.7; out < 3; out += 0.7) {
      stage.lineTo(
        topX + out * Math.cos(turn),
        y + out * Math.sin(turn),
        heightM + out * (rise - 0.22 * out),
        0.55 - 0.16 * out,
        leaf,
        gain,
      );
    }
  }
}

import type { Vector } from "../geometry/camera.ts";
import { BACKGROUND } from "../records/classes.ts";
import { Random } from "../records/random.ts";
import type { Point } from "../records/raster.ts";
import { mixed, type Rgb, randomColour } from "./colour.ts";
import { classTag } from "./labels.ts";
import { mix, noise, scatter } from "./noise.ts";
import type { Stage } from "./stage.ts";
import { drawPalm, drawTree } from "./trees.ts";

const foliage = (random: Random): Rgb => randomColour(random, [50, 135], [0.3, 0.75], [0.15, 0.58]);
const paint = (random: Random): Rgb =>
  randomColour(random, [0, 360], [0, random.chance(0.6) ? 0.15 : 0.85], [0.3, 1.1]);

function drawBuilding(stage: Stage, [x, y]: Point, random: Random): void {
  const [halfM, deepM, eavesM, turn] = [
    random.uniform(2, 12),
    random.uniform(2, 5),
    random.uniform(2.5, 8),
    scatter(random, 1),
  ];
  const [wall, roof, ridgeM] = [paint(random), paint(random), eavesM + random.uniform(0, 3)];
  const at = (u: number, v: number, z: number): Vector => [
    x + u * Math.cos(turn) - v * Math.sin(turn),
    y + u * Math.sin(turn) + v * Math.cos(turn),
    z,
  ];
  for (const side of [-1, 1]) {
    const [u, v] = [side * halfM, side * deepM];
    stage.polygon([at(-halfM, v, 0), at(halfM, v, 0), at(halfM, v, eavesM), at(-halfM, v, eavesM)], wall, 1);
    stage.polygon(
      [at(u, -deepM, 0), at(u, deepM, 0), at(u, deepM, eavesM), at(u, 0, ridgeM), at(u, -deepM, eavesM)],
      wall,
      0.7,
    );
    stage.polygon(
      [at(-halfM, v, eavesM), at(halfM, v, eavesM), at(halfM, 0, ridgeM), at(-halfM, 0, ridgeM)],
      roof,
      0.7 + 0.1 * side,
    );
  }
  for (let u = 1 - halfM; u < halfM - 1; u += 2.5) {
    stage.moveTo(...at(u, -deepM - 0.3, eavesM - 1.8), 1.1);
    stage.lineTo(...at(u, -deepM - 0.3, eavesM - 0.6), 1.1, wall, 0.3);
  }
}

function drawPole(stage: Stage, [x, y]: Point, heightM: number, random: Random): void {
  const widthM = 0.04 + heightM / 60;
  stage.moveTo(x, y, 0, widthM);
  stage.lineTo(x + scatter(random, 0.05 * heightM), y, heightM, widthM, paint(random), 0.9);
}

/** A few rounded limbs, which stand for a person, an animal, a bale or a machine. */
function drawFigure(stage: Stage, [x, y]: Point, random: Random): void {
  const [heightM, colours] = [random.uniform(0.7, 1.8), [paint(random), paint(random)]];
  for (let limb = 1 + random.int(5); limb > 0; limb--) {
    const [colour, widthM] = [random.pick(colours), heightM * random.uniform(0.1, 0.6)];
    const [fromX, toX, fromZ] = [
      x + scatter(random, 0.4),
      x + scatter(random, 0.5),
      limb === 1 ? 0 : heightM * random.uniform(0.2, 0.6),
    ];
    stage.moveTo(fromX, y, fromZ, 0.5 * widthM);
    for (let i = 1; i <= 8; i++) {
      stage.lineTo(
        mix(fromX, toX, i / 8),
        y - 0.02 * limb,
        mix(fromZ, heightM, i / 8),
        widthM * Math.sqrt(1.1 - (i / 4 - 1) ** 2),
        colour,
        0.7 + 0.04 * i,
      );
    }
  }
}

/** A belt of trees and houses across the view, `distanceM` ahead, with gaps. */
function drawSkyline(stage: Stage, distanceM: number, random: Random): void {
  const [leaf, heightM, slant, shift] = [
    foliage(random),
    random.logUniform(3, 24),
    scatter(random, 0.7),
    random.uniform(0, 256),
  ];
  const [palmShare, builtShare, openness] = [
    Math.max(0, scatter(random, 0.9)),
    Math.max(0, scatter(random, 0.5)),
    random.uniform(-1.2, 0.5),
  ];
  const stepM = Math.max(distanceM / 70, heightM / 5);
  for (let x = -1.3 * distanceM; x < 1.3 * distanceM; x += stepM * random.uniform(0.3, 1.7)) {
    const place: Point = [x, distanceM * random.uniform(1, 1.2) + slant * x];
    const own = new Random(random.int(2 ** 30));
    if (noise((3 * x) / distanceM + shift, 0) < openness || !stage.view.sees(...place, heightM / 2, heightM)) continue;
    const colour = mixed(leaf, foliage(own), 0.5);
    if (own.chance(builtShare)) drawBuilding(stage, place, own);
    else drawTree(stage, place, heightM * own.uniform(0.4, 1.2), colour, own);
    if (own.chance(palmShare)) drawPalm(stage, [x, place[1] - 3], own.uniform(7, 18), colour, own);
    if (own.chance(0.05)) drawPole(stage, [x, place[1] - 5], own.uniform(6, 14), own);
  }
}

/** What is not crop: the skyline, and bushes, posts and figures here and there in the picture. */
export function drawScenery(stage: Stage, random: Random): void {
  const { view } = stage;
  stage.solid = true;
  stage.tag = classTag(BACKGROUND);
  if (random.chance(0.75)) drawSkyline(stage, random.logUniform(18, 250), random);
  if (random.chance(0.6)) drawSkyline(stage, random.logUniform(200, 900), random);
  for (let left = random.chance(0.35) ? 1 + random.int(5) : 0; left > 0; left--) {
    const place = view.groundAt(view.camera.width * random.next(), view.camera.height * random.next(), 60);
    const distanceM = Math.hypot(...place, view.eye[2]);
    if (view.pixelM(...place, 1) < 0.009) continue;
    const draw = random.next();
    if (draw < 0.45)
      drawTree(
        stage,
        place,
        random.uniform(1, 1.2 + distanceM / 10),
        mixed(foliage(random), [0.4, 0.6, 0.2], 0.5),
        random,
      );
    else if (draw < 0.7) drawPole(stage, place, random.uniform(1, 2), random);
    else drawFigure(stage, place, random);
  }
}

/** A harvester's table, reel and dividers, reaching into the bottom of the picture. */
export function drawHeader(stage: Stage, random: Random): void {
  const { view } = stage;
  const [halfM, body, steel] = [
    random.uniform(0.9, 2.2),
    randomColour(random, [0, 240], [0.5, 0.95], [0.35, 0.9]),
    paint(random),
  ];
  const [reelZ, reelM, shiftM] = [random.uniform(0.9, 1.2), random.uniform(0.3, 0.45), scatter(random, 0.8)];
  const soilY = view.groundAt(view.camera.cx, view.camera.height * random.uniform(0.8, 1), 20)[1];
  const y = view.eye[1] + (soilY - view.eye[1]) * (1 - reelZ / view.eye[2]);
  const [left, right] = [shiftM - halfM, shiftM + halfM];
  stage.solid = true;
  stage.tag = classTag(BACKGROUND);
  stage.polygon(
    [
      [left, y - 0.8, reelZ],
      [right, y - 0.8, reelZ],
      [right, y - 0.1, reelZ - 0.2],
      [left, y - 0.1, reelZ - 0.2],
    ],
    body,
    0.7,
  );
  for (let bar = 0, phase = random.next(); bar < 5; bar++) {
    const turn = (2 * Math.PI * (bar + phase)) / 5;
    const [barY, barZ] = [y + reelM * Math.cos(turn), reelZ + reelM * Math.sin(turn)];
    stage.moveTo(left, barY, barZ, 0.04);
    stage.lineTo(right, barY, barZ, 0.04, steel, 0.8);
    for (let x = left; x < right; x += 0.12) {
      stage.moveTo(x, barY, barZ, 0.01);
      stage.lineTo(x, barY - 0.04, barZ - 0.18, 0.007, steel, 0.5);
    }
    for (const x of [left, shiftM, right]) {
      stage.moveTo(x, y, reelZ, 0.07);
      stage.lineTo(x, barY, barZ, 0.04, body, 0.9);
    }
  }
  for (const x of [left - 0.1, right + 0.1]) {
    stage.moveTo(x, y - 0.6, reelZ, 0.25);
    stage.lineTo(x, y + 1, 0.4, 0.04, body, 1);
  }
}

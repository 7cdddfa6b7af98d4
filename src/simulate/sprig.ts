import type { Vector } from "../geometry/camera.ts";
import type { Random } from "../records/random.ts";
import type { Point } from "../records/raster.ts";
import { clamp } from "../records/statistics.ts";
import { mixed, type Rgb, randomColour } from "./colour.ts";
import { lengthOf, mix, scatter } from "./noise.ts";

/** One point of a leaf or a stem. */
export interface Knot {
  at: Vector;
  widthM: number;
  colour: Rgb;
}

export type Stroke = Knot[];

/** How the young plants of one field look. */
export interface Habit {
  /** From the root to the tip of the longest leaf. */
  lengthM: number;
  leafWidthM: number;
  shoots: number;
  leaves: number;
  /** How far the shoots of a hill fan out and the leaves leave their shoot, as tangents. */
  splay: number;
  spread: number;
  droop: number;
  colour: Rgb;
  dryShare: number;
  /** How much the light varies from one piece of leaf to the next. */
  dapple: number;
  /** The way that wind or the planting fork has pushed every hill, as a tangent. */
  lean: Point;
  /** How much the hills differ in size. */
  unevenness: number;
}

const PIECES = 6;
const STRAW: Rgb = [0.78, 0.7, 0.42];
const GLINT: Rgb = [0.95, 1, 0.8];

/** `age` runs from 0, on the day of planting, to 1, when neighbours touch about three weeks later. */
export function randomHabit(random: Random, age: number): Habit {
  return {
    lengthM: mix(0.125, 0.22, age) * random.uniform(0.85, 1.15),
    leafWidthM: mix(0.0046, 0.0095, age) * random.uniform(0.75, 1.3),
    shoots: random.uniform(mix(3.5, 2, age), mix(7, 5.5, age)),
    leaves: random.uniform(2.2, 4),
    splay: random.uniform(0.15, 0.5),
    spread: random.uniform(0.3, 0.8),
    droop: random.logUniform(0.4, 2.2),
    colour: randomColour(random, random.chance(0.65) ? [64, 92] : [85, 128], [0.42, 0.8], [0.45, 0.76]),
    dryShare: 0.25 * random.next() ** 2,
    dapple: random.uniform(0.1, 0.55),
    lean: [scatter(random, mix(0.3, 0.8, age)), scatter(random, mix(0.3, 0.8, age))],
    unevenness: random.uniform(0.06, mix(0.16, 0.35, age)),
  };
}

/** Beyond a machine's even tufts: two or three slender shoots, as a hand sets them, or a hill thick with tillers. */
export function variedHabit(random: Random, age: number): Habit {
  const even = randomHabit(random, age);
  // Against water that mirrors the sky, leaves are dark.
  const habit = { ...even, colour: mixed(even.colour, even.colour, 0, random.pick([1, 1, 0.75, 0.5])) };
  const kind = random.next();
  if (kind < 0.25) return { ...habit, shoots: habit.shoots * random.uniform(1.5, 2.6), dapple: 0.7 * habit.dapple };
  if (kind < 0.6) return habit;
  const upright = random.uniform(0.35, 1);
  return {
    ...habit,
    leafWidthM: habit.leafWidthM * random.uniform(0.55, 0.95),
    shoots: habit.shoots * random.uniform(0.45, 1.1),
    splay: upright * habit.splay,
    spread: upright * habit.spread,
    droop: upright * habit.droop,
  };
}

/** A blade that leaves `from` along `heading`, bends towards `out` and sinks under its weight. */
function blade(from: Vector, heading: Vector, out: Point, lengthM: number, habit: Habit, random: Random): Stroke {
  const [sag, curl] = [(habit.droop * random.uniform(0.2, 1.6)) / PIECES, scatter(random, 0.3)];
  const colour = mixed(habit.colour, STRAW, random.chance(habit.dryShare) ? 0.8 : 0.2 * random.next());
  const [gain, widthM] = [1 + scatter(random, habit.dapple), habit.leafWidthM * random.uniform(0.5, 1.25)];
  const glint = habit.dapple * random.next() ** 2;
  let [at, way] = [from, heading];
  const stroke: Stroke = [{ at, widthM: 0.6 * widthM, colour }];
  for (let piece = 1; piece <= PIECES; piece++) {
    const share = piece / PIECES;
    const bent: Vector = [
      way[0] + 0.7 * sag * out[0] - curl * way[1],
      way[1] + 0.7 * sag * out[1] + curl * way[0],
      way[2] - sag * share * (0.5 + 1.5 * Math.hypot(way[0], way[1])),
    ];
    const length = lengthOf(bent);
    way = [bent[0] / length, bent[1] / length, bent[2] / length];
    const step = lengthM / PIECES;
    at = [at[0] + way[0] * step, at[1] + way[1] * step, Math.max(0.002, at[2] + way[2] * step)];
    // The heart of a hill lies in the shade of its own leaves.
    const light =
      gain * mix(1 - habit.dapple, 1.1, Math.min(1, 1.8 * share)) * (1 + scatter(random, 0.5 * habit.dapple));
    stroke.push({
      at,
      widthM: widthM * Math.min(1, 2.6 * (1.1 - share)),
      colour: mixed(colour, GLINT, glint * share, light),
    });
  }
  return stroke;
}

/** A tuft of shoots rooted at `root`. With `lying`, it lies flat in that direction. */
export function sprig([x, y]: Point, habit: Habit, random: Random, lying?: Point): Stroke[] {
  const vigour = clamp(random.normal(1, habit.unevenness), 0.55, 1.4);
  const shoots = Math.ceil(habit.shoots * vigour * random.uniform(0.6, 1.1));
  const lean = lying ?? habit.lean.map((part) => part + scatter(random, 1.5 * habit.unevenness));
  const fan = lying ? 0.25 : 1;
  return Array.from({ length: shoots }).flatMap(() => {
    const [right, ahead] = [scatter(random, 1.5), scatter(random, 1.5)];
    const tilt: Vector = [lean[0] + fan * habit.splay * right, lean[1] + fan * habit.splay * ahead, lying ? 0.06 : 1];
    const lengthM = habit.lengthM * vigour * random.uniform(0.7, 1.1);
    const along = (share: number): Vector => {
      const reach = (share * lengthM) / lengthOf(tilt);
      return [x + 0.008 * right + tilt[0] * reach, y + 0.008 * ahead + tilt[1] * reach, 0.002 + tilt[2] * reach];
    };
    const colour = mixed(habit.colour, STRAW, 0.3, lying ? 1.15 : 1 - habit.dapple);
    const stem = [0, 0.35].map((share) => ({ at: along(share), widthM: 0.7 * habit.leafWidthM, colour }));
    const leaves = Array.from({ length: Math.round(habit.leaves + scatter(random, 1)) }, () => {
      const turn = random.uniform(0, 2 * Math.PI);
      const out: Point = [fan * Math.cos(turn), fan * Math.sin(turn)];
      const spread = habit.spread * random.uniform(0.3, 1.3);
      const heading: Vector = [tilt[0] + spread * out[0], tilt[1] + spread * out[1], tilt[2]];
      return blade(along(random.uniform(0.1, 0.35)), heading, out, lengthM * random.uniform(0.35, 0.75), habit, random);
    });
    return [stem, ...leaves];
  });
}

/** A seedling that has come loose: it lies on the water with the plug of soil and pale roots at one end. */
export function floatingSprig(root: Point, habit: Habit, random: Random): Stroke[] {
  const turn = random.uniform(0, 2 * Math.PI);
  const way: Point = [Math.cos(turn), Math.sin(turn)];
  const plug = randomColour(random, [20, 40], [0.2, 0.5], [0.08, 0.25]);
  const tail = (lengthM: number, widthM: number, colour: Rgb, aside: number): Stroke =>
    [0, lengthM].map((back) => ({
      at: [root[0] - back * (way[0] + aside * way[1]), root[1] - back * (way[1] - aside * way[0]), 0.004 + widthM / 4],
      widthM,
      colour,
    }));
  const roots = Array.from({ length: 5 }, () =>
    tail(random.uniform(0.02, 0.04), 0.002, [0.85, 0.8, 0.65], scatter(random, 0.9)),
  );
  return [...sprig(root, habit, random, way), tail(0.02, 0.02, plug, 0), ...roots];
}

import type { Random } from "../records/random.ts";
import { hsv, mixed, type Rgb, randomColour } from "./colour.ts";
import { scatter } from "./noise.ts";

/** A leaf, a panicle or an ear. */
export interface Organ {
  lengthM: number;
  widthM: number;
  /** The tangent of its angle to the stem. */
  spread: number;
  /** How hard its weight turns it down: 0 is straight, 1 arches, 3 hangs. */
  droop: number;
  colour: Rgb;
}

/** Anything that grows as tufts of stalks: rice, wheat, grass, weeds and stubble. */
export interface Species {
  /** The height of the canopy when it stands. */
  heightM: number;
  stalksPerM2: number;
  /** How far from their hill's centre the stalks root. */
  tuftM: number;
  /** How far the stalks of a hill fan out, as a tangent. */
  splay: number;
  stem: { widthM: number; colour: Rgb };
  leaves: number;
  leaf: Organ;
  /** Leaves turn to this colour from their tips, in patches, to `dryShare` on average. */
  dry: Rgb;
  dryShare: number;
  head?: Organ & { branches: number };
  /** How much the height varies from place to place, as a share. */
  unevenness: number;
  /** The share of the area where little grows. */
  bareShare: number;
  gloss: number;
}

const straw = (random: Random): Rgb => randomColour(random, [28, 52], [0.2, 0.62], [0.68, 0.95]);
const green = (random: Random): Rgb => randomColour(random, [66, 118], [0.4, 0.85], [0.4, 0.72]);

export function randomRice(random: Random, ripeness = random.next()): Species {
  const dry = straw(random);
  const leaf = mixed(
    green(random),
    hsv(random.uniform(42, 66), random.uniform(0.45, 0.85), 0.72),
    ripeness * random.next(),
  );
  const head = mixed(hsv(random.uniform(58, 80), 0.5, 0.8), straw(random), Math.min(1, 1.6 * ripeness));
  return {
    heightM: random.uniform(0.7, 1.15),
    stalksPerM2: random.logUniform(170, 650),
    tuftM: random.uniform(0.03, 0.1),
    splay: random.uniform(0.07, 0.3),
    stem: { widthM: random.uniform(0.004, 0.007), colour: mixed(leaf, dry, random.uniform(0.1, 0.5) + 0.5 * ripeness) },
    leaves: 3,
    leaf: {
      lengthM: random.uniform(0.22, 0.58),
      widthM: random.logUniform(0.007, 0.02),
      spread: random.logUniform(0.13, 1),
      droop: random.logUniform(0.08, 2.2),
      colour: leaf,
    },
    dry,
    dryShare: ripeness * random.next(),
    head: {
      lengthM: random.uniform(0.1, 0.26),
      widthM: random.uniform(0.007, 0.018),
      spread: random.uniform(0.15, 0.5),
      droop: random.uniform(0.5, 1.5) + 2.5 * ripeness * random.next(),
      colour: head,
      branches: 4 + random.int(5),
    },
    unevenness: random.uniform(0.02, 0.12),
    bareShare: 0,
    gloss: random.uniform(0.1, 0.7),
  };
}

/** Wheat or barley: even rows of thin stalks with stiff ears, and leaves that wither early. */
export function randomWheat(random: Random): Species {
  const ripe = random.chance(0.65);
  const rice = randomRice(random, ripe ? 1 : 0.2);
  const colour = ripe ? rice.dry : mixed(green(random), hsv(110, 0.2, 0.7), random.uniform(0, 0.5));
  return {
    ...rice,
    stalksPerM2: random.uniform(350, 700),
    tuftM: 0.13,
    splay: random.uniform(0.05, 0.16),
    stem: { widthM: random.uniform(0.0035, 0.0055), colour: mixed(colour, rice.dry, 0.2, 1.05) },
    leaves: 2,
    leaf: {
      lengthM: random.uniform(0.12, 0.25),
      widthM: ripe ? 0.006 : 0.012,
      spread: 0.9,
      droop: random.uniform(1, 3),
      colour,
    },
    dryShare: ripe ? 0.7 : 0.1,
    head: {
      lengthM: random.uniform(0.07, 0.13),
      widthM: random.uniform(0.009, 0.016),
      spread: random.uniform(0.1, 0.6),
      droop: random.logUniform(0.1, ripe ? 3 : 0.6),
      colour: mixed(colour, straw(random), 0.4, random.uniform(0.9, 1.15)),
      branches: 1,
    },
  };
}

/** Rice before heading, or stunted: short, leafy and often thin enough to show the soil. */
export function randomYoungRice(random: Random, alwaysErect = false): Species {
  const [rice, erect] = [randomRice(random, random.next() ** 3), random.chance(0.5) || alwaysErect];
  return {
    ...rice,
    heightM: random.uniform(0.4, 0.8),
    stalksPerM2: random.logUniform(erect ? 300 : 100, 700),
    splay: erect ? 0.07 : random.uniform(0.12, 0.4),
    leaf: erect ? { ...rice.leaf, spread: random.uniform(0.05, 0.22), droop: 0.05 } : rice.leaf,
    head: !erect && random.chance(0.4) ? randomWheat(random).head : undefined,
    unevenness: random.uniform(0.03, erect ? 0.12 : 0.35),
    bareShare: erect ? 0 : Math.max(0, scatter(random, 0.8)),
  };
}

export function randomSeedlings(random: Random): Species {
  const rice = randomRice(random, 0);
  const heightM = random.uniform(0.1, 0.25);
  const leaf = { ...rice.leaf, lengthM: 0.6 * heightM, widthM: 0.005 };
  return {
    ...rice,
    heightM,
    stalksPerM2: random.uniform(50, 130),
    tuftM: 0.015,
    splay: 0.4,
    leaves: 2,
    leaf,
    head: undefined,
  };
}

/** Verge grass, or with `broad` leaves, weeds. */
export function randomGrass(random: Random, broad: boolean): Species {
  const rice = randomRice(random, random.next() ** 2);
  const heightM = broad ? random.logUniform(0.15, 1) : random.logUniform(0.05, 0.5);
  const leaf = {
    lengthM: broad ? random.uniform(0.06, 0.16) : 0.6 * heightM,
    widthM: broad ? random.uniform(0.015, 0.05) : 0.006,
    spread: broad ? 2 : random.uniform(0.6, 1.5),
    droop: random.uniform(0.5, 2),
    colour: green(random),
  };
  return {
    ...rice,
    heightM,
    stalksPerM2: broad ? random.uniform(60, 200) : random.uniform(300, 700),
    tuftM: 0.2,
    splay: random.uniform(0.3, 0.8),
    stem: { widthM: 0.004, colour: leaf.colour },
    leaves: broad ? 6 : 2,
    leaf,
    head: undefined,
    unevenness: random.uniform(0.4, 0.9),
    bareShare: Math.max(0, scatter(random, 0.7)),
  };
}

/** Rice whose heavy, pale panicles hide its short, dark leaves. */
export function randomHeavyRice(random: Random): Species {
  const rice = randomRice(random, random.uniform(0.6, 1));
  const shade = random.uniform(0.5, 0.9);
  const darkened = (colour: Rgb) => mixed(colour, colour, 0, shade);
  return {
    ...rice,
    stalksPerM2: random.uniform(300, 600),
    stem: { ...rice.stem, colour: darkened(rice.stem.colour) },
    leaf: {
      lengthM: random.uniform(0.2, 0.38),
      widthM: random.uniform(0.006, 0.011),
      spread: random.uniform(0.15, 0.6),
      droop: random.logUniform(0.08, 0.8),
      colour: darkened(rice.leaf.colour),
    },
    dryShare: random.uniform(0, 0.5),
    head: {
      lengthM: random.uniform(0.13, 0.22),
      widthM: random.uniform(0.011, 0.02),
      spread: random.uniform(0.2, 0.6),
      droop: random.uniform(1, 3),
      colour: straw(random),
      branches: random.pick([1, 4, 7]),
    },
  };
}

/** Reeds and rank grass, in ragged clumps. */
export function randomTallGrass(random: Random): Species {
  const grass = randomGrass(random, false);
  const heightM = random.uniform(0.35, 0.85);
  return {
    ...grass,
    heightM,
    stalksPerM2: random.uniform(80, 350),
    leaves: 4,
    leaf: { ...grass.leaf, lengthM: heightM * random.uniform(0.15, 0.5), widthM: random.logUniform(0.004, 0.014) },
  };
}

/** Cut stalks, sometimes shooting green again. */
export function randomStubble(random: Random): Species {
  const rice = randomRice(random, 1);
  return {
    ...rice,
    heightM: random.uniform(0.08, 0.28),
    tuftM: random.uniform(0.03, 0.06),
    splay: 0.3,
    stem: { widthM: 0.007, colour: rice.dry },
    leaves: random.chance(0.25) ? 1 : 0,
    leaf: { ...rice.leaf, lengthM: 0.15, widthM: 0.006, colour: green(random) },
    dryShare: 0.1,
    head: undefined,
  };
}

/** The colour of a canopy from too far to make out its stalks. */
export function canopyColour({ leaf, dry, dryShare, head, stem, leaves }: Species): Rgb {
  const foliage = leaves > 0 ? mixed(leaf.colour, dry, dryShare) : stem.colour;
  return mixed(foliage, head?.colour ?? foliage, 0.35);
}

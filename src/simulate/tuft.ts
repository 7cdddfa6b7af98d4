import { radians, type Vector } from "../geometry/camera.ts";
import type { Random } from "../records/random.ts";
import { clamp } from "../records/statistics.ts";
import { blend, type Rgb } from "./colour.ts";
import { fractal, lengthOf, mix, noise, ramp, scatter } from "./noise.ts";
import type { Organ, Species } from "./species.ts";
import type { Stage } from "./stage.ts";

/** How the stalks of one hill lie. */
export interface Lean {
  /** From the vertical. */
  angleDeg: number;
  /** Where the tops point: 0 forward, 90 right. */
  directionDeg: number;
  /** How far single stalks stray from that direction. */
  tangleDeg: number;
  /** The share of leaves that have turned up again since the stalks fell. */
  risenShare: number;
  /** The share of heads that have sunk out of sight among the fallen stalks. */
  buriedShare: number;
  /** How the stems curve: above 0 they rise and bow over, below 0 they lie and turn up. */
  arch: number;
  /** The share of stalks that go their own way: left standing in lodged crop, or broken in standing crop. */
  strayShare: number;
  /** From 0, how far the wind has swept leaves and heads towards `directionDeg`. */
  swept: number;
}

export interface Tuft {
  x: number;
  y: number;
  species: Species;
  farColour: Rgb;
  lean: Lean;
  stalks: number;
  /** How far apart the stalks root. More than the species' own where one tuft stands for many far ones. */
  radiusM: number;
  /** Widens every stroke, to make up for the stalks that are left out. */
  boldness: number;
}

const PIXELS_A_PIECE = 7;
const WHITE: Rgb = [1, 0.98, 0.94];

/** Draws tufts of stalks, with fewer and plainer strokes the smaller they are in the picture. */
export class TuftPainter {
  private readonly stage: Stage;
  private readonly towardSun: Vector;
  private readonly colour: Rgb = [0.5, 0.5, 0.5];
  private readonly tinted: Rgb = [0.5, 0.5, 0.5];
  /** Where the next organ starts, and the unit direction of the stalk there. */
  private readonly joint: Vector = [0.5, 0.5, 0.5];
  private readonly axis: Vector = [0.5, 0.5, 0.5];
  /** The state of the tuft and the stalk being drawn. `flat` runs from 0 standing to 1 lying. */
  private readonly now = {
    pixelM: 0.5,
    boldness: 0.5,
    flat: 0.5,
    gain: 0.5,
    gloss: 0.5,
    dryness: 0.5,
    contrast: 0.5,
    sweepX: 0.5,
    sweepY: 0.5,
    farColour: WHITE,
  };

  constructor(stage: Stage, towardSun: Vector) {
    this.stage = stage;
    this.towardSun = towardSun;
  }

  draw(tuft: Tuft, random: Random): void {
    const { x, y, species, lean } = tuft;
    const { now, axis } = this;
    const heightM = species.heightM * (1 + species.unevenness * (fractal(1.3 * x, 1.3 * y, 2) + scatter(random, 0.4)));
    now.pixelM = this.stage.view.pixelM(x, y, heightM * Math.cos(radians(lean.angleDeg)));
    now.sweepX = lean.swept * (Math.sin(radians(lean.directionDeg)) + scatter(random, 1));
    now.sweepY = lean.swept * (Math.cos(radians(lean.directionDeg)) + scatter(random, 1));
    now.boldness = tuft.boldness;

    now.gloss = species.gloss;
    // A stroke that stands for several stalks has their mean colour.
    now.contrast = Math.min(1, 1.2 * tuft.boldness ** -0.8);
    now.farColour = tuft.farColour;
    const dryness = species.dryShare + 0.3 * fractal(0.5 * x + 40, 0.5 * y, 3, 0.7);
    const gain = 1 + 0.08 * noise(0.3 * x, 0.3 * y + 70) + scatter(random, 0.1 * now.contrast);
    for (let i = 0; i < tuft.stalks; i++) {
      const right = scatter(random, 1);
      const ahead = scatter(random, 1);
      const stray = random.chance(lean.strayShare);
      const angleDeg = stray ? random.uniform(10, 80) : lean.angleDeg;
      const tilt = radians(angleDeg);
      now.flat = ramp(angleDeg, 20, 75);
      const direction = radians(lean.directionDeg + scatter(random, stray ? 240 : now.flat * lean.tangleDeg));
      const fan = species.splay * (1.3 - 0.6 * now.flat);
      axis[0] = Math.sin(tilt) * Math.sin(direction) + fan * right;
      axis[1] = Math.sin(tilt) * Math.cos(direction) + fan * ahead;
      axis[2] = Math.max(0.02, Math.cos(tilt) + now.flat * scatter(random, 0.05));
      const length = lengthOf(axis);
      for (let k = 0; k < 3; k++) axis[k] /= length;
      now.gain = gain + scatter(random, 0.2 * now.contrast);
      now.dryness = dryness + scatter(random, 0.35);
      this.stalk(
        tuft,
        x + right * tuft.radiusM,
        y + ahead * tuft.radiusM,
        heightM * (1 + scatter(random, 0.12)),
        random,
      );
    }
  }

  private stalk({ species, lean }: Tuft, x: number, y: number, heightM: number, random: Random): void {
    const { stage, now, axis, joint, colour } = this;
    const { leaf, head, stem } = species;
    const lengthM = Math.max(
      0.4 * heightM,
      heightM - (head ? 0.4 * head.lengthM : species.leaves ? 0.5 * leaf.lengthM : 0),
    );
    const widthM = stem.widthM * now.boldness;
    const pieces = lengthM > 25 * now.pixelM ? 3 : 1;
    const bowX = scatter(random, 0.1);
    const bowY = scatter(random, 0.1);
    const bowZ = now.flat * Math.max(-axis[2], lean.arch + scatter(random, 0.1));
    blend(colour, stem.colour, species.dry, clamp(now.dryness, 0, 1));
    this.sheen(axis[0], axis[1], axis[2], random);
    stage.moveTo(x, y, 0, 1.3 * widthM);
    for (let i = 1; i <= pieces; i++) {
      const along = (lengthM * i) / pieces;
      const bow = along * (1 - i / pieces);
      stage.lineTo(
        x + axis[0] * along + bowX * bow,
        y + axis[1] * along + bowY * bow,
        axis[2] * along + bowZ * bow,
        widthM * (1.3 - (0.6 * i) / pieces),
        this.tinted,
        now.gain,
      );
    }
    // From afar the lower leaves are hidden anyway.
    const leaves = now.boldness > 2.5 ? Math.ceil(species.leaves * 0.6) : species.leaves;
    for (let i = 0; i < leaves; i++) {
      const top = Math.min(lengthM, heightM - (0.75 * leaf.lengthM) / (1 + 0.5 * leaf.droop));
      const along = top * (1 - (0.7 * (i + random.next())) / species.leaves);
      joint[0] = x + axis[0] * along;
      joint[1] = y + axis[1] * along;
      joint[2] = (axis[2] + bowZ * (1 - along / lengthM)) * along;
      const risen = random.chance(lean.risenShare) ? now.flat : 0;
      this.organ(leaf, species.dry, now.dryness + 0.2 * i, risen, 0, random);
    }
    if (!head || random.chance(lean.buriedShare * now.flat)) return;
    joint[0] = x + axis[0] * lengthM;
    joint[1] = y + axis[1] * lengthM;
    joint[2] = axis[2] * lengthM;
    axis[2] -= bowZ;
    this.organ(head, species.dry, now.dryness - 0.5, 0, head.branches, random);
  }

  /** Lights `colour` as a fibre along a direction, into `tinted`. Level fibres also mirror the sky. */
  private sheen(dx: number, dy: number, dz: number, random: Random): void {
    const { towardSun: sun, now } = this;
    const toSun = dx * sun[0] + dy * sun[1] + dz * sun[2];
    const facing = random.next() * random.next();
    const glint = facing * facing * 1.5 * now.gloss * now.contrast * (1 - 0.7 * dz * dz);
    blend(this.tinted, this.colour, now.farColour, 1 - now.contrast);
    blend(this.tinted, this.tinted, WHITE, glint + 0.12 * now.flat * now.gloss, 1.1 - 0.3 * toSun * toSun);
  }

  /** A leaf, or with `branches` a head, that leaves the stalk at `joint` and bends under its weight. */
  private organ(organ: Organ, dry: Rgb, dryness: number, risen: number, branches: number, random: Random): void {
    const { stage, now, axis, joint } = this;
    const lengthM = organ.lengthM * (1 + scatter(random, 0.35)) * (1 - 0.35 * risen);
    const grainy = branches > 1 && organ.widthM > 2 * now.pixelM;
    const pieces = clamp(
      Math.ceil((lengthM / now.pixelM / PIXELS_A_PIECE) * (branches ? 1.5 : 1)),
      organ.droop > 1.5 && now.boldness < 3 ? 2 : 1,
      grainy ? 10 : 6,
    );
    const step = lengthM / pieces;
    // Falling combs the leaves along the stalk, and those beneath hold them up. Heavy heads still bow.
    const spread = organ.spread * (1 - 0.55 * now.flat);
    const sag = (organ.droop * (0.3 + 1.4 * random.next()) * (1 - (branches ? 0.65 : 0.92) * now.flat)) / pieces;
    const outX = 2 * random.next() - 1 + now.sweepX;
    const outY = 2 * random.next() - 1 + now.sweepY;
    const curl = (0.6 * sag + (0.25 * now.flat) / pieces) * (branches ? 1 : 0.8);
    const gain = now.gain * (1 + scatter(random, (branches ? 0.15 : 0.3) * now.contrast));
    const widthM = organ.widthM * now.boldness * (grainy ? 0.42 : branches ? 1 : random.uniform(0.5, 1.1));
    for (let branch = 0; branch < (grainy ? branches : 1); branch++) {
      let x = joint[0];
      let y = joint[1];
      let z = joint[2];
      let dx = axis[0] + spread * outX + (grainy ? scatter(random, 0.1) : 0);
      let dy = axis[1] + spread * outY + (grainy ? scatter(random, 0.1) : 0);
      let dz = axis[2] + 1.2 * risen + now.flat * scatter(random, 0.12);
      // A panicle's branches leave its axis one after another, like a feather's.
      const fork = grainy ? 1 + Math.floor((0.7 * pieces * branch) / branches) : 0;
      stage.moveTo(x, y, z, 0.55 * widthM);
      for (let i = 1; i <= (grainy ? Math.min(pieces, fork + 0.5 * pieces) : pieces); i++) {
        const share = i / pieces;
        if (i === fork) {
          dx += scatter(random, 0.55);
          dy += scatter(random, 0.55);
        }
        dx += curl * (outX + axis[0]);
        dy += curl * (outY + axis[1]);
        dz -= sag * share * (0.5 + 1.5 * Math.sqrt(dx * dx + dy * dy));
        const norm = 1 / Math.sqrt(dx * dx + dy * dy + dz * dz);
        dx *= norm;
        dy *= norm;
        dz *= norm;
        const wobble = branches ? 0.4 * organ.widthM : 0;
        x += dx * step + wobble * (random.next() - 0.5);
        y += dy * step + wobble * (random.next() - 0.5);
        z = Math.max(0.005, z + dz * step);
        blend(this.colour, organ.colour, dry, clamp(dryness + 0.5 * (share - 0.6), 0, 1));
        if (i === 1 || branches) this.sheen(dx, dy, dz, random);
        else blend(this.tinted, this.tinted, this.colour, 0.5 * now.contrast, 1.04 - 0.1 * dz * dz);
        const taper = branches
          ? i < fork
            ? 0.3
            : mix(1.2, 0.6, share * share) * (1 + scatter(random, 0.4))
          : Math.min(1, 3.2 * (1.05 - share));
        stage.lineTo(
          x,
          y,
          z,
          widthM * (pieces === 1 ? 0.9 : taper),
          this.tinted,
          branches ? gain * (1 + scatter(random, 0.2)) : gain,
        );
      }
    }
  }
}

import { z } from "zod";
import { sigmoid, silu } from "../graph/activations.ts";
import { add, mul, square } from "../graph/arithmetic.ts";
import { concat, slice } from "../graph/layout.ts";
import { maxPool, upsample } from "../graph/resampling.ts";
import type { Scope } from "../graph/scope.ts";
import { constant, type Tensor } from "../graph/tensor.ts";
import { aspp } from "./aspp.ts";
import { cbam } from "./attention.ts";
import { cellCentres } from "./box-maps.ts";
import { type ConvOptions, channelsOf, convBn, predict } from "./layers.ts";
import type { AnchorHead, Architecture } from "./network.ts";

const STEM_CHANNELS = { n: 16, s: 32 };
const STRIDES = [8, 16, 32];
const ANCHORS_A_LEVEL = 3;
/** About one anchor in a hundred holds an object. */
const OBJECTNESS_PRIOR = -4.5;
export const ANCHOR_COUNT = STRIDES.length * ANCHORS_A_LEVEL;

const options = z.strictObject({
  scale: z.enum(["n", "s"]).default("s"),
  /** ASPP follows this one of the backbone's five strided convolutions. 0 is none. */
  asppAfter: z.int().min(0).max(5).default(1),
  asppWidth: z.int().min(8).max(512).default(64),
  cbam: z.enum(["end", "each", "none"]).default("end"),
  ghost: z.boolean().default(false),
  /** Widths and heights in pixels, smallest first. Training fits them to the data. */
  anchors: z
    .array(z.array(z.number().positive()).length(2))
    .length(ANCHOR_COUNT)
    .default(Array.from({ length: ANCHOR_COUNT }, (_, i) => Array(2).fill(Math.round(12 * 1.5 ** i)))),
});

type Unit = (scope: Scope, x: Tensor, options: ConvOptions) => Tensor;

const plain: Unit = (scope, x, layer) => silu(convBn(scope, x, layer));

/** Half the channels by convolution, and the other half cheaply from those. */
const ghost: Unit = (scope, x, layer) => {
  const half = plain(scope.at("primary"), x, { ...layer, channels: (layer.channels ?? channelsOf(x)) / 2 });
  return concat([half, plain(scope.at("cheap"), half, { kernel: 5, depthwise: true })], 1);
};

/** Half the channels go through `depth` bottlenecks and half go round them. */
function c3(scope: Scope, x: Tensor, unit: Unit, channels: number, depth: number, residual: boolean): Tensor {
  const half = { channels: channels / 2 };
  let y = plain(scope.at("cv1"), x, half);
  for (let i = 0; i < depth; i++) {
    const branch = unit(scope.at("m", i, "cv2"), unit(scope.at("m", i, "cv1"), y, {}), { kernel: 3 });
    y = residual ? add(y, branch) : branch;
  }
  return plain(scope.at("cv3"), concat([y, plain(scope.at("cv2"), x, half)], 1), { channels });
}

function sppf(scope: Scope, x: Tensor): Tensor {
  const pools = [plain(scope.at("cv1"), x, { channels: channelsOf(x) / 2 })];
  for (let i = 0; i < 3; i++) pools.push(maxPool(pools[i], 5));
  return plain(scope.at("cv2"), concat(pools, 1), { channels: channelsOf(x) });
}

/** The centre is within a cell's width of the cell's own, and each side up to four times the anchor's. */
function level(
  scope: Scope,
  x: Tensor,
  classes: string[],
  stride: number,
  anchors: number[][],
): AnchorHead["levels"][0] {
  const count = anchors.length;
  const quantities = ["x", "y", "width", "height", "objectness", ...classes.map((name) => `class ${name}`)];
  const rows = quantities.flatMap((name) => anchors.map((_, anchor) => `${anchor} ${name}`));
  const raw = predict(scope, x, rows, (channel) => (Math.floor(channel / count) === 4 ? OBJECTNESS_PRIOR : 0));
  const quantity = (i: number) => slice(raw, 1, i * count, (i + 1) * count);
  const centres = cellCentres(raw, stride);
  const centre = (axis: number) => add(mul(add(sigmoid(quantity(axis)), -0.5), 2 * stride), centres[axis]);
  const longest = (axis: number) => anchors.map((anchor) => 4 * anchor[axis]);
  const side = (axis: number) => mul(square(sigmoid(quantity(2 + axis))), constant(longest(axis), [1, count, 1, 1]));
  return {
    stride,
    anchors,
    objectness: quantity(4),
    classLogits: classes.map((_, c) => quantity(5 + c)),
    boxes: { x: centre(0), y: centre(1), width: side(0), height: side(1) },
  };
}

export const yolov5Ac: Architecture<z.infer<typeof options>> = {
  task: "detect",
  summary: "YOLOv5 with ASPP and CBAM, as published",
  options,
  build(scope, image, classes, switches) {
    const [base, unit] = [STEM_CHANNELS[switches.scale], switches.ghost ? ghost : plain];
    const halve = { kernel: 3, stride: 2 };
    let x = image;
    const [, , p3, p4, p5] = [0, 1, 2, 3, 1].map((depth, stage) => {
      const [at, channels] = [scope.at("backbone", stage), base << stage];
      x = (stage ? unit : plain)(at.at("down"), x, { channels, stride: 2, kernel: stage ? 3 : 6 });
      if (switches.asppAfter === stage + 1) x = aspp(at.at("aspp"), x, { width: switches.asppWidth, channels });
      if (depth) x = c3(at.at("c3"), x, unit, channels, depth, true);
      if (depth && switches.cbam === "each") x = cbam(at.at("cbam"), x);
      return x;
    });
    const pooled = sppf(scope.at("sppf"), p5);
    const features = switches.cbam === "end" ? cbam(scope.at("cbam"), pooled) : pooled;

    const neck = scope.at("neck");
    const fuse = (name: string, a: Tensor, b: Tensor, channels: number) =>
      c3(neck.at(name), concat([a, b], 1), unit, channels, 1, false);
    const top5 = unit(neck.at("top5"), features, { channels: 8 * base });
    const top4 = unit(neck.at("top4"), fuse("fuse4", upsample(top5, 2, "nearest"), p4, 8 * base), {
      channels: 4 * base,
    });
    const out3 = fuse("out3", upsample(top4, 2, "nearest"), p3, 4 * base);
    const out4 = fuse("out4", unit(neck.at("down3"), out3, halve), top4, 8 * base);
    const out5 = fuse("out5", unit(neck.at("down4"), out4, halve), top5, 16 * base);
    const levels = [out3, out4, out5].map((map, i) => {
      const anchors = switches.anchors.slice(i * ANCHORS_A_LEVEL, (i + 1) * ANCHORS_A_LEVEL);
      return level(scope.at("detect", i), map, classes, STRIDES[i], anchors);
    });
    return { task: "detect", features: out3, head: { kind: "anchors", levels } };
  },
};

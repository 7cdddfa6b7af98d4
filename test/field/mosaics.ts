import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { equal, mul, sub } from "../../src/graph/arithmetic.ts";
import { cast, concat, reshape, slice } from "../../src/graph/layout.ts";
import { encodeOnnx } from "../../src/graph/onnx.ts";
import { constant, input, node } from "../../src/graph/tensor.ts";
import { Random } from "../../src/records/random.ts";
import { lodgingScene } from "../../src/simulate/lodging-scene.ts";

// Painted orthomosaics, whose truth is known exactly, and models that go by colour alone. GDAL writes the files.

export const gdal = (program: string, ...args: (string | number)[]): string =>
  execFileSync(program, args.map(String), { encoding: "utf8", maxBuffer: 2 ** 28, stdio: "pipe" });

/** The top left corner, in UTM zone 54 north. A metre of the grid there is within 0.01% of a true one. */
export const CORNER = [680_000, 4_000_000];
export const UTM = "EPSG:32654";

/** `paint` takes metres east and south of the corner, and gives a colour, or nothing for what was not flown. */
export function paintMosaic(
  path: string,
  [width, height]: number[],
  pixelM: number,
  paint: (east: number, south: number) => number[] | undefined,
  ...options: string[]
) {
  const [random, data] = [new Random(1), new Uint8Array(4 * width * height)];
  for (let i = 0; i < width * height; i++) {
    const colour = paint(((i % width) + 0.5) * pixelM, (Math.floor(i / width) + 0.5) * pixelM);
    if (!colour) continue;
    const grain = random.int(50);
    for (let c = 0; c < 3; c++) data[4 * i + c] = colour[c] + grain;
    data[4 * i + 3] = 255;
  }
  return georeferenced(path, { width, height, data }, pixelM, ...options);
}

/** From RGB or RGBA. */
export function georeferenced(path: string, { width, height, data }, pixelM: number, ...options: string[]) {
  const bands = data.length / (width * height);
  writeFileSync(`${path}.raw`, data);
  writeFileSync(
    `${path}.hdr`,
    `ENVI\nsamples = ${width}\nlines = ${height}\nbands = ${bands}\ndata type = 1\ninterleave = bip\n`,
  );
  const corners = [...CORNER, CORNER[0] + width * pixelM, CORNER[1] - height * pixelM];
  const colours = ["red", "green", "blue", "alpha"].slice(0, bands).join();
  gdal(
    "gdal_translate",
    "-a_srs",
    UTM,
    "-a_ullr",
    ...corners,
    "-colorinterp",
    colours,
    ...options,
    `${path}.raw`,
    path,
  );
  for (const extension of ["raw", "hdr"]) rmSync(`${path}.${extension}`);
  return path;
}

export const [RED, GREEN, BLUE] = [
  [170, 90, 40],
  [60, 150, 50],
  [70, 70, 150],
];

/** A file's features in metres east and south of the corner, as GDAL reads and reprojects them. */
export function featuresOf(file: string) {
  const text = gdal("ogr2ogr", "-f", "GeoJSON", "-t_srs", UTM, "/vsistdout/", file);
  const local = (at) => (typeof at[0] === "number" ? [at[0] - CORNER[0], CORNER[1] - at[1]] : at.map(local));
  return JSON.parse(text).features.map(({ properties, geometry }) => ({
    ...properties,
    at: local(geometry.coordinates),
  }));
}

/** A closed ring in UTM, from metres east and south of the corner. */
export const rectangle = (left: number, top: number, right: number, bottom: number) =>
  [
    [left, top],
    [left, bottom],
    [right, bottom],
    [right, top],
    [left, top],
  ].map(([x, y]) => [CORNER[0] + x, CORNER[1] - y]);

/** GeoJSON that names UTM as its system, from each plot's properties and polygons. */
export function plotsFile(path: string, plots: [properties: object, ...polygons: number[][][][]][]) {
  const features = plots.map(([properties, ...coordinates]) => ({
    type: "Feature",
    properties,
    geometry: { type: "MultiPolygon", coordinates },
  }));
  const crs = { type: "name", properties: { name: "urn:ogc:def:crs:EPSG::32654" } };
  writeFileSync(path, JSON.stringify({ type: "FeatureCollection", crs, features }));
  return path;
}

function modelFile(folder: string, task: string, names: string, sidePx: number, output): string {
  const path = join(folder, `${task}.onnx`);
  writeFileSync(
    path,
    encodeOnnx({ output: output(input("images", [1, 3, sidePx, sidePx])) }, undefined, {
      task,
      names,
      imgsz: `[${sidePx}, ${sidePx}]`,
    }),
  );
  return path;
}

/** Red is lodged, green upright and blue background. */
export const colourSegmenter = (folder: string, sidePx = 512) =>
  modelFile(folder, "semantic", "{0: lodged, 1: upright, 2: background}", sidePx, (image) => mul(image, 1));

/** Finds green spots of about 10 pixels. */
export function spotDetector(folder: string) {
  const [side, cells] = [1024, 256];
  const pool = (kind: string, x, size: number, stride: number) =>
    node(kind, [x], [1, 1, cells, cells], {
      attributes: { kernel_shape: [size, size], strides: [stride, stride], pads: Array(4).fill((size - stride) / 2) },
    });
  return modelFile(folder, "detect", "{0: seedling}", side, (image) => {
    const green = pool("AveragePool", sub(slice(image, 1, 1, 2), slice(image, 1, 0, 1)), 12, 4);
    const scores = mul(mul(green, 4), cast(equal(green, pool("MaxPool", green, 5, 1))));
    const boxes = Array.from(
      { length: 4 * cells ** 2 },
      (_, i) => [4 * (i % cells) + 2, 4 * (Math.floor(i / cells) % cells) + 2, 14, 14][Math.floor(i / cells ** 2)],
    );
    return concat([constant(boxes, [1, 4, cells ** 2]), reshape(scores, [1, 1, cells ** 2])], 1);
  });
}

/** A simulated field of 30 × 30 m with three lodged patches, at 1.5 cm a pixel from high above. */
export function lodgedFromAbove(seed: number) {
  const [random, side, pixelM, heightM] = [new Random(seed), 2000, 0.015, 150];
  const patches = [
    [-13, -13],
    [1, -10],
    [-8, 2],
  ].map(([right, forward]) => ({
    rightM: [right, right + random.uniform(6, 12)],
    forwardM: [forward, forward + random.uniform(5, 10)],
    angleDeg: random.uniform(55, 85),
    directionDeg: random.uniform(0, 360),
  }));
  const camera = { width: side, height: side, fx: heightM / pixelM, fy: heightM / pixelM, cx: side / 2, cy: side / 2 };
  return {
    ...lodgingScene(seed, { camera, mount: { heightM, pitchDeg: 90, rollDeg: 0, yawDeg: 0 }, patches }),
    pixelM,
  };
}

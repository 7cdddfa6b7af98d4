import { rmSync } from "node:fs";
import { join } from "node:path";
import * as library from "../dist/index.js";
import { paddyscope, type Row, shared, work } from "./measure.ts";

const [wheat, plants, field] = ["wheat-cover", "stand-count", "lodged-rice"].map((name) => join(shared, "data", name));
const [out, trained, photo] = [join(work, "command-out"), join(work, "command-run"), join(field, "swath.jpg")];
const file = join(out, "model.onnx");
const quick = { out, steps: 10 };

/** The commands that have no topic of their own: what is done, its arguments, and the same through the library. */
const COMMANDS: [string, string[], () => Promise<unknown>][] = [
  ["models", ["models"], () => library.listModels()],
  ["demo", ["demo", "--out", out], () => library.demo({ out })],
  ["train, 10 steps on 2 photos", ["train", field, "--out", out, "--steps", "10"], () => library.train(field, quick)],
  ["train, 10 steps on 142 photos", ["train", wheat, "--out", out, "--steps", "10"], () => library.train(wheat, quick)],
  [
    "compare, 2 runs of 10 steps",
    ["compare", wheat, "--out", out, "--steps", "10", "--seeds", "2", "--variants", "paddy-seg"],
    () => library.compare(wheat, { ...quick, seeds: 2, variants: ["paddy-seg"] }),
  ],
  [
    "eval, 2 photos",
    ["eval", field, "--model", "paddy-seg", "--json"],
    () => library.evaluate(field, { model: "paddy-seg" }),
  ],
  [
    "eval, 70 photos with 8,000 boxes",
    ["eval", plants, "--model", trained, "--split", "all", "--json"],
    () => library.evaluate(plants, { model: trained, split: "all" }),
  ],
  ["export, fp32", ["export", trained, "--out", file], () => library.exportModel(trained, { out: file })],
  [
    "export, int8, checked on 20 photos",
    ["export", trained, "--out", file, "--precision", "int8", "--calibrate", plants, "--tolerance", "1"],
    () => library.exportModel(trained, { out: file, precision: "int8", calibrate: plants, tolerance: 1 }),
  ],
  ["explain", ["explain", photo, "--out", out], () => library.explain(photo, { out })],
];

export async function run(): Promise<Row[]> {
  await library.train(plants, { out: trained, steps: 150, resume: true });
  const rows: Row[] = [];
  for (const [name, args, call] of COMMANDS) {
    rmSync(out, { recursive: true, force: true });
    const { seconds } = paddyscope(args);
    rmSync(out, { recursive: true, force: true });
    const start = performance.now();
    await call();
    rows.push({
      work: name,
      ours: `${seconds.toFixed(2)} s cold, ${((performance.now() - start) / 1000).toFixed(2)} s through the library`,
    });
  }
  return rows;
}

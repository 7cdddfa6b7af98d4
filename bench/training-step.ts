import { join } from "node:path";
import { train } from "../dist/index.js";
import { median } from "../src/records/statistics.ts";
import type { Device } from "../src/runtime/devices.ts";
import { paddyscope, type Row, shared, work } from "./measure.ts";
import { python } from "./peers.ts";

const [BATCH, SIDE] = [16, 256];
const SETS = {
  "starnet-riceseg": "wheat-cover",
  "deeplab-biff-gam": "wheat-cover",
  "yolov5-ac": "stand-count",
} as const;
type Paper = keyof typeof SETS;
const out = join(work, "step-run");

/** A whole step of our own loop: cropping, augmentation, the real loss and Adam. A GPU takes the batch in one piece. */
async function stepMs(arch: Paper, set: string, device: Device): Promise<number> {
  const [ends, stop] = [[] as number[], new AbortController()];
  const onProgress = () => ends.push(performance.now()) === (device === "cpu" ? 4 : 12) && stop.abort();
  const sizes = { crop: SIDE, batch: BATCH, microBatch: device === "cpu" ? undefined : BATCH };
  await train(set, { arch, out, device, force: true, ...sizes, steps: 100, onProgress, signal: stop.signal });
  return median(ends.slice(2).map((end, i) => end - ends[i + 1]));
}

export async function againstPyTorch(arch: Paper, set: string, device: Device): Promise<Row[]> {
  const ours = await stepMs(arch, set, device);
  const { stdout } = python("train_step.py", [arch, `${BATCH}`, `${SIDE}`, device === "cpu" ? "cpu" : "cuda"]);
  const times = stdout.trim().split("\n").slice(-2).map(Number);
  return ["default", "channels-last"].map((layout, i) => ({
    work: `${arch}, a step of ${BATCH} × ${SIDE}² on ${device}`,
    ours: `${ours.toFixed(0)} ms`,
    peer: `PyTorch ${layout}: ${times[i].toFixed(0)} ms`,
    ratio: times[i] / ours,
  }));
}

export async function run(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [arch, set] of Object.entries(SETS))
    rows.push(...(await againstPyTorch(arch as Paper, join(shared, "data", set), "cpu")));
  const paper = ["--arch", "starnet-riceseg", "--recipe", "paper", "--steps", "2", "--out", out, "--force"];
  const { peakMb } = paddyscope(["train", join(shared, "data", "wheat-cover"), ...paper]);
  return [
    ...rows,
    { work: "starnet-riceseg, the paper's batch of 16 × 512²", ours: `${(peakMb / 1024).toFixed(1)} GB at most` },
  ];
}

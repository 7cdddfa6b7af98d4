import { join } from "node:path";
import { simulate } from "../dist/index.js";
import { loadPredictor } from "../src/models/load.ts";
import { predictionMs } from "../src/models/speed.ts";
import type { Device } from "../src/runtime/devices.ts";
import { type Row, work } from "./measure.ts";
import { againstPyTorch } from "./training-step.ts";

const SIZES = { "paddy-seg": { width: 512, height: 288 }, "paddy-det": { width: 1024, height: 1024 } };

/** Runs only where PADDYSCOPE_GPU names our device for an NVIDIA card, which PyTorch reaches through CUDA. */
export async function run(): Promise<Row[]> {
  const device = process.env.PADDYSCOPE_GPU as Device | undefined;
  if (!device) return [];
  const rows: Row[] = [];
  for (const [model, size] of Object.entries(SIZES)) {
    const times: number[] = [];
    for (const each of [device, "cpu"] as const) {
      const predictor = await loadPredictor(model, { device: each });
      times.push(await predictionMs(predictor, size).finally(predictor.release));
    }
    const [ours, cpu] = times.map((ms) => `${ms.toFixed(1)} ms`);
    const subject = `${model} at ${size.width}×${size.height} on ${device}`;
    rows.push({ work: subject, ours, peer: `our own on the processor: ${cpu}`, ratio: times[1] / times[0] });
  }
  const [masks, boxes] = ["gpu-lodging", "gpu-seedlings"].map((name) => join(work, name));
  await simulate("lodging", { out: masks, count: 20, force: true });
  await simulate("seedlings", { out: boxes, count: 20, force: true });
  return [
    ...rows,
    ...(await againstPyTorch("starnet-riceseg", masks, device)),
    ...(await againstPyTorch("deeplab-biff-gam", masks, device)),
    ...(await againstPyTorch("yolov5-ac", boxes, device)),
  ];
}

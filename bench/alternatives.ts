import { join } from "node:path";
import type { Size } from "../src/records/raster.ts";
import { inputs } from "./lodging.ts";
import { paddyscope, type Row, shared } from "./measure.ts";
import { python, yoloOnnx } from "./peers.ts";
import { seedlingVideo } from "./seedlings.ts";

/**
 * File to result from a cold start, against a lean OpenVINO int8 pipeline around ultralytics' smallest network. The peer
 * gets pictures as small as ours, is taken to be as accurate there, and runs once before to fill its caches.
 */
function against(work: string, command: string, input: string, network: string, size: Size): Row {
  const peerArgs = [yoloOnnx(network, size), input];
  python("yolo_pipeline.py", peerArgs);
  const { seconds } = python("yolo_pipeline.py", peerArgs);
  const ours = paddyscope([command, input, "--json", "--size", `${size.width}`]).seconds;
  return {
    work,
    ours: `${ours.toFixed(2)} s`,
    peer: `${network}, OpenVINO int8: ${seconds.toFixed(2)} s`,
    ratio: seconds / ours,
  };
}

export async function run(): Promise<Row[]> {
  const { video, photos } = inputs();
  const plants = join(shared, "data", "stand-count", "train", "images");
  return [
    against("lodging, 20 s of 1080p H.264", "lodging", video, "yolo26n-sem", { width: 512, height: 288 }),
    against("lodging, 60 photos of 12 MP", "lodging", photos, "yolo26n-sem", { width: 512, height: 384 }),
    against("seedlings, 10 s of 4K H.264", "seedlings", await seedlingVideo(), "yolo26n", { width: 640, height: 384 }),
    against("seedlings, 50 photos of 640²", "seedlings", plants, "yolo26n", { width: 640, height: 640 }),
  ];
}

import { lodgingScene } from "../src/simulate/lodging-scene.ts";
import { medianMs, type Row } from "./measure.ts";

export async function run(): Promise<Row[]> {
  let seed = 0;
  const sceneMs = await medianMs(() => lodgingScene(seed++));
  return [{ work: "simulate lodging, one 512×384 scene on one core", ours: `${sceneMs.toFixed(0)} ms` }];
}

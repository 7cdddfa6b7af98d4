import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadDetector } from "../src/models/load.ts";
import { predictionMs } from "../src/models/speed.ts";
import { paddyscope, type Row, shared, work } from "./measure.ts";
import { paperOnnx, pythonJson, yoloOnnx } from "./peers.ts";

const wheat = join(shared, "data", "wheat-cover");
const ENGINES = {
  onnxruntime: "ONNX Runtime fp32",
  "openvino-fp32": "OpenVINO fp32",
  "openvino-int8": "OpenVINO int8",
};

const timeOf = (file: string, engine: string) => pythonJson<number>("inference.py", [file, engine]);

function againstEngines(subject: string, oursMs: number, peer: string, file: string): Row[] {
  return Object.entries(ENGINES).map(([engine, label]) => {
    const ms = timeOf(file, engine);
    return {
      work: subject,
      ours: `${oursMs.toFixed(1)} ms`,
      peer: `${peer}, ${label}: ${ms.toFixed(1)} ms`,
      ratio: ms / oursMs,
    };
  });
}

/** Both files run in the peer's own ONNX Runtime, so that only the export differs. */
function paperNetwork(): Row[] {
  const [run, out] = [join(work, "riceseg-run"), join(work, "riceseg-int8.onnx")];
  if (!existsSync(join(run, "report.html"))) {
    paddyscope([
      "train",
      wheat,
      "--out",
      run,
      "--arch",
      "starnet-riceseg",
      "--steps",
      "100",
      "--keep",
      "last",
      "--resume",
    ]);
  }
  const exported = paddyscope([
    "export",
    run,
    "--out",
    out,
    "--precision",
    "int8",
    "--calibrate",
    wheat,
    "--size",
    "512",
    "--force",
    "--json",
  ]);
  const { fp32, reduced } = JSON.parse(exported.stdout).check;
  return [
    ...againstEngines(
      "starnet-riceseg at 512², our int8 export",
      timeOf(out, "onnxruntime"),
      "stock export",
      paperOnnx(),
    ),
    { work: "its mIoU on wheat-cover", ours: reduced.toFixed(4), peer: `fp32: ${fp32.toFixed(4)}` },
  ];
}

export async function run(): Promise<Row[]> {
  const size = { width: 640, height: 640 };
  const detector = await loadDetector();
  const oursMs = await predictionMs(detector, size).finally(detector.release);
  return [
    ...againstEngines("paddy-det at 640², bytes to boxes", oursMs, "YOLO26n", yoloOnnx("yolo26n", size)),
    ...paperNetwork(),
  ];
}

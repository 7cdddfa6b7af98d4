// On Linux x64, ONNX Runtime's install script downloads CUDA libraries from outside the registry, and fails the whole
// install where it cannot. It does nothing if the files exist, so leave them empty unless CUDA was asked for.
import { closeSync, existsSync, openSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const folder = createRequire(import.meta.url)
  .resolve.paths("onnxruntime-node")
  .map((modules) => join(modules, "onnxruntime-node", "bin", "napi-v6", "linux", "x64"))
  .find(existsSync);

if (folder && process.platform === "linux" && !process.env.ONNXRUNTIME_NODE_INSTALL) {
  for (const provider of ["cuda", "shared", "tensorrt"]) {
    closeSync(openSync(join(folder, `libonnxruntime_providers_${provider}.so`), "a"));
  }
}

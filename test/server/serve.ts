import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const cli = process.env.PADDYSCOPE_CLI ?? fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

export const chromiumPath = [process.env.CHROMIUM, "/usr/bin/chromium", "/usr/bin/google-chrome"].find(
  (path) => path && existsSync(path),
);

/** Runs the built `paddyscope workbench` on a free port. */
export async function serve(folder, args = []) {
  const child = spawn(process.execPath, [cli, "workbench", folder, "--port", "0", ...args]);
  const [exited, log] = [once(child, "exit"), child.stderr.toArray()];
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), exited]);
  if (typeof line !== "string") throw new Error((await log).join(""));
  const url = new URL(line.replace("Workbench: ", ""));
  // A test that blocks for seconds would otherwise reuse a connection that the server has closed meanwhile.
  const headers = { Connection: "close" };
  const request = (route, body, init = {}) =>
    fetch(new URL(`api/${route}`, url), {
      headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
      ...init,
    });
  const ask = async (...call) => (await request(...call)).json();
  return {
    url,
    request,
    ask,
    lines: async (...call) =>
      (await (await request(...call)).text())
        .trim()
        .split("\n")
        .map((text) => JSON.parse(text)),
    /** Adapts, and gives the last state. */
    async adapt(body) {
      let state = await ask("adapt", body);
      while (!state.error && !state.verdict) state = await setTimeout(300).then(() => ask(`adapt?job=${body.job}`));
      return state;
    },
    async kill() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import type { Size } from "../records/raster.ts";
import { SEEDLING_VIEWS } from "../records/seedlings.ts";
import type { SceneKind, SimulateOptions } from "../simulate/simulate.ts";
import { forceOption, jsonOption, positiveInteger, share, threadsOption, wholeNumber } from "./options.ts";

const KINDS: SceneKind[] = ["lodging", "seedlings"];

function parseSize(text: string): Size {
  const match = text.trim().match(/^(\d+)(?:\s*[x×]\s*(\d+))?$/i);
  if (!match) throw new InvalidArgumentError("Expected WIDTHxHEIGHT, such as 640x480, or one number for a square.");
  return { width: Number(match[1]), height: Number(match[2] ?? match[1]) };
}

export function simulateCommand(program: Command): void {
  program
    .command("simulate")
    .description("write a data set of generated fields with exact labels")
    .addArgument(new Argument("<kind>", "what the scenes show").choices(KINDS))
    .requiredOption("--out <folder>", "where to write the data set")
    .option("--count <scenes>", "how many scenes (default: 200)", positiveInteger)
    .option("--seed <number>", "another seed gives other scenes (default: 0)", wholeNumber)
    .option("--size <WxH>", "picture size in pixels (default: 512x384 for lodging, 768x432 for seedlings)", parseSize)
    .option("--val-share <share>", "share of the scenes kept for validation (default: 0.1)", share)
    .option("--geometry", "also write each scene's rig file and 16-bit depth")
    .addOption(
      new Option("--view <view>", "for seedlings: one kind of camera (default: a mixture)").choices(SEEDLING_VIEWS),
    )
    .addOption(threadsOption())
    .addOption(forceOption())
    .addOption(jsonOption())
    .action(async (kind: SceneKind, options: SimulateOptions & { json?: boolean }) => {
      const [{ simulate }, { progressBar }] = await Promise.all([
        import("../simulate/simulate.ts"),
        import("./progress.ts"),
      ]);
      const bar = options.json ? undefined : progressBar("Simulating");
      const summary = await simulate(kind, { ...options, onProgress: bar?.update }).finally(bar?.stop);
      const text = `${summary.train} training and ${summary.val} validation scenes are in ${summary.out}`;
      console.log(options.json ? JSON.stringify(summary) : text);
    });
}

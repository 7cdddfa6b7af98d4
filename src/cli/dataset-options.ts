import { InvalidArgumentError, Option } from "commander";
import type { ClassMap } from "../records/class-names.ts";

function parseClassMap(text: string, earlier: ClassMap = {}): ClassMap {
  const pairs = text.split(/[,，]/).map((pair) => {
    // The last sign divides the pair, so that a name may hold one.
    const [, from, to] = pair.match(/^\s*(.*\S)\s*=\s*([^=]*[^=\s])\s*$/) ?? [];
    if (!from) throw new InvalidArgumentError("Expected pairs such as laid=lodged,weed=ignore.");
    return [from, to];
  });
  return { ...earlier, ...Object.fromEntries(pairs) };
}

export const classMapOption = (): Option =>
  new Option("--class-map <from=to,...>", "rename or merge classes, or map them to ignore").argParser(parseClassMap);

export const taskOption = (): Option =>
  new Option("--task <task>", "which labels to use, where a data set has both").choices(["segment", "detect"]);

export const unlabelledOption = (): Option =>
  new Option("--unlabelled <meaning>", "what lies outside every drawn shape (default: background)").choices([
    "background",
    "ignore",
  ]);

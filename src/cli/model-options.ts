import { type Command, Option } from "commander";
import { DEVICES } from "../runtime/devices.ts";
import { positiveInteger } from "./options.ts";

export const deviceOption = (): Option =>
  new Option("--device <name>", "where the network runs (default: auto)").choices(DEVICES);

const names = (text: string) => text.split(/[,，]/).map((name) => name.trim());

/** The fields of `ForeignOptions`. */
export function addForeignOptions(command: Command): Command {
  return command
    .option("--model-classes <a,b,...>", "for another tool's ONNX file: its classes, in order", names)
    .addOption(
      new Option("--model-input <scaling>", "for another tool's ONNX file: how RGB was scaled in training").choices([
        "imagenet",
        "unit",
        "bytes",
      ]),
    )
    .addOption(
      new Option(
        "--model-resize <way>",
        "for another tool's segmenter: how pictures were fitted (default: stretch)",
      ).choices(["stretch", "letterbox"]),
    );
}

/** `--model` and all that says how to run it: the fields of `LoadOptions` but `threads`. */
export function addModelOptions(command: Command, bundled?: string): Command {
  command
    .option(
      "--model <model>",
      `a bundled model's name, a run folder or an ONNX file${bundled ? ` (default: ${bundled})` : ""}`,
    )
    .option(
      "--size <px>",
      `long side to scale pictures to (default: ${bundled === "paddy-det" ? "found from the hills" : "the model's own"})`,
      positiveInteger,
    )
    .addOption(deviceOption());
  return addForeignOptions(command);
}

import type { Command } from "commander";
import { jsonOption } from "./options.ts";
import { printTable } from "./table.ts";

export function modelsCommand(program: Command): void {
  program
    .command("models")
    .description("list the architectures and bundled models, with their parameters and multiply-adds")
    .argument("[models...]", "describe these run folders or model files instead")
    .addOption(jsonOption())
    .action(async (models: string[], { json }: { json?: boolean }) => {
      const { listModels } = await import("../models/catalogue.ts");
      const records = await listModels(models);
      if (json) return void console.log(records.map((record) => JSON.stringify(record)).join("\n"));
      printTable([
        ["Name", "Kind", "Parameters", "Multiply-adds", ""],
        ...records.map(({ name, kind, parameters, multiplyAdds, sidePx, summary, classes }) => [
          name,
          kind,
          parameters.toLocaleString("en"),
          `${(multiplyAdds / 1e9).toFixed(2)} G at ${sidePx}²`,
          kind === "architecture" ? summary : classes.join(", "),
        ]),
      ]);
    });
}

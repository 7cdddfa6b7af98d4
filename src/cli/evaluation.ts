import { classTable, overallFigures } from "../outputs/evaluation.ts";
import type { Evaluation } from "../training/evaluate.ts";
import { printTable } from "./table.ts";

export function printEvaluation(evaluation: Evaluation): void {
  printTable(classTable(evaluation));
  console.log(
    overallFigures(evaluation)
      .map((pair) => pair.join(" "))
      .join(", "),
  );
}

/** Warnings and failures go to standard error, and a failure makes the exit status 1. */
export function printNotes({ warnings, failures }: { warnings: string[]; failures: string[] }): void {
  for (const warning of warnings) console.error(`warning: ${warning}`);
  for (const failure of failures) console.error(`paddyscope: ${failure}`);
  if (failures.length > 0) process.exitCode = 1;
}

import { expect } from "vitest";

/** A run's summary, with its records. */
export async function finished(run) {
  const records = [];
  for (let next = await run.next(); ; next = await run.next()) {
    if (next.done) return { ...next.value, records };
    records.push(next.value);
  }
}

/** Matches a number within this share of `value`. */
export const near = (value, share) =>
  expect.toSatisfy((found) => Math.abs(found / value - 1) <= share, `${value} ± ${100 * share}%`);

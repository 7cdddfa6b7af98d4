import { Presets, SingleBar } from "cli-progress";

export interface ProgressBar {
  /** `done` runs from 0 to 1. */
  update(done: number, note?: string): void;
  stop(): void;
}

const clock = (seconds: number): string => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;

/** A bar with the time left, on standard error. Into a file or a pipe it writes a line every 30 s. */
export function progressBar(title: string): ProgressBar {
  const format = `${title} {bar} {percentage}% | {left} left | {note}`;
  const bar = new SingleBar(
    { format, barsize: 24, clearOnComplete: true, linewrap: true, noTTYOutput: true, notTTYSchedule: 30_000 },
    Presets.shades_classic,
  );
  const startMs = performance.now();
  return {
    update(done, note = "") {
      const elapsedS = (performance.now() - startMs) / 1000;
      // Work that ends within a second needs no bar.
      if (done <= 0 || elapsedS < 1) return;
      const payload = { note, left: clock(Math.max(0, Math.round((elapsedS * (1 - done)) / done))) };
      if (bar.isActive) bar.update(done, payload);
      else bar.start(1, done, payload);
    },
    stop: () => bar.stop(),
  };
}

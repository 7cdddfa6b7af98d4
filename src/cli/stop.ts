import { constants } from "node:os";

/** For output that is still on its way. */
const GRACE_MS = 1000;

/**
 * Aborted by the first SIGINT or SIGTERM, so that the work can end in order. A second ends the process. Work that is
 * `endless` has no other way to end, so for it the exit status stays 0.
 */
export function stopSignal(endless: boolean): AbortSignal {
  const stopping = new AbortController();
  const stop = (name: NodeJS.Signals) => {
    process.off("SIGINT", stop).off("SIGTERM", stop);
    if (!endless) process.exitCode = 128 + constants.signals[name];
    stopping.abort();
  };
  process.on("SIGINT", stop).on("SIGTERM", stop);
  return stopping.signal;
}

/** A reader that takes no more output must not keep a stopped process alive. */
export const exitSoon = (): void => void setTimeout(() => process.exit(), GRACE_MS).unref();

import { useEffect, useMemo, useState } from "preact/hooks";
import type { Ranked, SourceFile } from "../../src/server/api.ts";
import { address, batches, post } from "../client.ts";
import { job, report, runInUse } from "../state.ts";

/** A list that reorders under the pointer is hard to use, so it does so only this often. */
const REORDER_EVERY_MS = 5000;

/** By job and model, so that coming back goes on where the ranking stopped. */
const known = new Map<string, Map<string, number>>();

/** The photos, those that the model is least sure of first, and how many of them it has seen. */
export function useRanking(photos: SourceFile[]): { list: SourceFile[]; ranked: number } {
  const key = `${job.value} ${runInUse.value}`;
  const doubts = known.get(key) ?? new Map<string, number>();
  known.set(key, doubts);
  const [orderedAtMs, setOrderedAt] = useState(0);
  const [, setCount] = useState(0);

  useEffect(() => {
    const paths = photos.map(({ path }) => path).filter((path) => !doubts.has(path));
    const leaving = new AbortController();
    const read = async () => {
      const request = { ...post({ job: job.value, paths }), signal: leaving.signal };
      for await (const batch of batches<Ranked>(address("rank"), request)) {
        for (const { path, doubt } of batch) doubts.set(path, doubt);
        setCount(doubts.size);
        setOrderedAt((last) => (Date.now() - last > REORDER_EVERY_MS ? Date.now() : last));
      }
      setOrderedAt(Date.now());
    };
    if (paths.length > 0) read().catch((error) => leaving.signal.aborted || report(error));
    return () => leaving.abort();
  }, [key, photos]);

  const doubtOf = ({ path }: SourceFile) => doubts.get(path) ?? 0;
  const list = useMemo(() => photos.toSorted((a, b) => doubtOf(b) - doubtOf(a)), [key, photos, orderedAtMs]);
  return { list, ranked: doubts.size };
}

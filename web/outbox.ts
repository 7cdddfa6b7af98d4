import { effect, signal } from "@preact/signals";
import type { Edit } from "../src/server/api.ts";
import { address, ask, post, Refused } from "./client.ts";
import { remembered } from "./remembered.ts";
import { overview, report } from "./state.ts";

const RETRY_MS = 1000;

/** Edits that the server has not confirmed, oldest first. They outlive a reload, and are safe to send twice. */
export const outbox = remembered<(Edit & { path: string; folder: string })[]>("outbox", [], sessionStorage);
export const isStalled = signal(false);
/** Counts the edits that were refused, after each of which the labels are read again. */
export const refusals = signal(0);

export const waitingEdits = () => outbox.value.filter(({ folder }) => folder === overview.value?.folder);

export function save(path: string, edit: Edit): void {
  outbox.value = [...outbox.value, { ...edit, path, folder: overview.value?.folder ?? "" }];
}

let sending = false;

async function drain(): Promise<void> {
  sending = true;
  for (let [edit] = waitingEdits(); edit; [edit] = waitingEdits()) {
    const failure = await ask(address("labels"), post(edit)).then(
      () => null,
      (error: Error) => error,
    );
    isStalled.value = failure !== null && !(failure instanceof Refused);
    if (isStalled.value) {
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
      continue;
    }
    outbox.value = outbox.value.filter((other) => other !== edit);
    if (!failure) continue;
    report(failure);
    refusals.value++;
  }
  sending = false;
}

export function sendEdits(): void {
  effect(() => {
    if (waitingEdits().length > 0 && !sending) void drain();
  });
  addEventListener("beforeunload", (event) => isStalled.value && event.preventDefault());
}

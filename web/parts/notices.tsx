import type { ComponentChildren } from "preact";
import { t } from "../language.ts";
import { Icon } from "./icon.tsx";

export function Empty({ title, text, children }: { title: string; text?: string; children?: ComponentChildren }) {
  return (
    <main class="empty">
      <Icon name="photo" />
      <h1>{title}</h1>
      <p>{text}</p>
      {children}
    </main>
  );
}

export const Busy = ({ text }: { text: string }) => (
  <div class="busy" role="status">
    {text}
  </div>
);

export function Notice({ children, retry }: { children: ComponentChildren; retry?(): void }) {
  return (
    <div class="notice">
      <Icon name="warning" />
      <div>
        {children}
        {retry && (
          <button type="button" onClick={retry}>
            {t().retry}
          </button>
        )}
      </div>
    </div>
  );
}

/** Without `stop`, the work can no longer be stopped. */
export const Progress = ({ text, done, stop }: { text: string; done: number; stop?(): void }) => (
  <div class="actions">
    <label class="field grow">
      {text}
      <progress value={done} />
    </label>
    <button type="button" disabled={!stop} onClick={stop}>
      {t().stop}
    </button>
  </div>
);

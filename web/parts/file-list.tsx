import { useEffect, useState } from "preact/hooks";
import { clamp } from "../../src/records/statistics.ts";
import type { SourceFile } from "../../src/server/api.ts";
import { address } from "../client.ts";
import { useKeys, useSize } from "../hooks.ts";
import { t } from "../language.ts";
import { chosenPath, corrected, upload } from "../state.ts";
import { Icon } from "./icon.tsx";

/** From one file to the next, down the side on a desktop and along the top on a tablet. */
const PITCH_PX = 132;

export function AddFiles({ primary, text = t().addFiles }: { primary?: boolean; text?: string }) {
  const onChange = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    void upload([...(currentTarget.files ?? [])]);
    currentTarget.value = "";
  };
  return (
    <label class={primary ? "button primary" : "button"}>
      <Icon name="plus" />
      {text}
      <input type="file" multiple class="unseen" onChange={onChange} />
    </label>
  );
}

/** Only the files in view are in the document, so that a folder of any size opens at once. */
export function FileList({ list, current, note }: { list: SourceFile[]; current: string; note: string }) {
  const [ref, { width, height }] = useSize<HTMLDivElement>();
  const [scrolledPx, setScrolled] = useState(0);
  const first = Math.max(0, Math.floor(scrolledPx / PITCH_PX) - 1);
  const shown = list.slice(first, first + Math.ceil(Math.max(width, height) / PITCH_PX) + 2);
  const index = list.findIndex(({ path }) => path === current);
  const go = (by: number) => () => {
    chosenPath.value = list[clamp(index + by, 0, list.length - 1)].path;
  };
  useKeys({ arrowleft: go(-1), arrowup: go(-1), arrowright: go(1), arrowdown: go(1) });
  useEffect(() => {
    const at = clamp(scrolledPx, (index + 1) * PITCH_PX - Math.max(width, height), index * PITCH_PX);
    ref.current?.scrollTo(at, at);
  }, [index, width, height]);

  return (
    <aside class="files">
      <div class="files-head">
        <AddFiles />
        <small>{note}</small>
      </div>
      <div class="strip" ref={ref} onScroll={({ currentTarget: e }) => setScrolled(e.scrollTop + e.scrollLeft)}>
        <div style={{ "--length": `${list.length * PITCH_PX}px` }}>
          {shown.map(({ path, kind }, i) => (
            <button
              type="button"
              key={path}
              class="file"
              title={path}
              aria-current={path === current}
              style={{ "--at": `${(first + i) * PITCH_PX}px` }}
              onClick={() => (chosenPath.value = path)}
            >
              <span class="thumb">
                <Icon name={kind} />
                {kind === "photo" && <img src={address("picture", { path, size: 256 })} alt="" fetchpriority="low" />}
                {corrected.value.has(path) && (
                  <span class="badge" title={t().corrected}>
                    <Icon name="check" />
                  </span>
                )}
              </span>
              <span class="name">{path.split("/").at(-1)}</span>
            </button>
          ))}
        </div>
      </div>
    </aside>
  );
}

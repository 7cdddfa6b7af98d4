import { useMemo } from "preact/hooks";
import { round } from "../../src/records/round.ts";
import type { Detail, Mark } from "../../src/server/api.ts";
import { address } from "../client.ts";
import { Marks, OtherShapes } from "../correct/marks.tsx";
import { brushShare, currentClass, currentTool, Palette } from "../correct/palette.tsx";
import { useRanking } from "../correct/ranking.ts";
import { newId, useLabels } from "../correct/use-labels.ts";
import { useTool } from "../correct/use-tool.ts";
import { useKeys, useLooks } from "../hooks.ts";
import { t } from "../language.ts";
import { isStalled, waitingEdits } from "../outbox.ts";
import { AddFiles, FileList } from "../parts/file-list.tsx";
import { Icon, IconButton } from "../parts/icon.tsx";
import { cornersOf, Drawing, discPath, OpacitySlider, Outline, Overlay, Photo } from "../parts/layers.tsx";
import { Busy, Empty, Notice } from "../parts/notices.tsx";
import { Viewer } from "../parts/viewer.tsx";
import { chosenPath, corrected, files, job, runInUse, step } from "../state.ts";

const ENOUGH_PICTURES = 10;

/** The model's hills, which become the picture's labels with the first change. */
function proposals(detail?: Detail): Mark[] {
  if (!detail || !("seedlings" in detail.record)) return [];
  return Object.entries({ seedling: detail.record.seedlings, floating: detail.record.floating }).flatMap(
    ([label, hills]) =>
      hills.map((hill): Mark => {
        const points = cornersOf(hill).map(([x, y]): [number, number] => [round(x, 1), round(y, 1)]);
        return { id: newId(), label, kind: "rectangle", points, modelLabelled: true };
      }),
  );
}

function SaveState() {
  const state = isStalled.value ? "unsaved" : waitingEdits().length > 0 ? "saving" : "saved";
  return (
    <span class={`save ${state}`} role="status">
      <Icon name={state === "unsaved" ? "warning" : "check"} />
      {t()[state]}
    </span>
  );
}

export function CorrectedCount() {
  const count = corrected.value.size;
  return (
    <label class="field">
      {t().progress(count)}
      <progress max={ENOUGH_PICTURES} value={count} />
    </label>
  );
}

function Picture({ path, next }: { path: string; next(): void }) {
  const { looks, busy } = useLooks(address("look", { job: job.value, path, run: runInUse.value }));
  const { editor, error, retry } = useLabels(path);
  const detail = looks.at(0)?.detail;
  const proposed = useMemo(() => proposals(detail), [detail]);
  const isHills = job.value === "seedlings";
  const isProposal = isHills && editor?.isUntouched && editor.marks.length + editor.others.length === 0;
  const { size = { width: 4, height: 3 }, others = [], change = () => {}, undo, redo } = editor ?? {};
  const marks = isProposal ? proposed : (editor?.marks ?? []);
  const widthPx = Math.max(1, round(brushShare() * Math.max(size.width, size.height), 1));
  const { tool, draft, pointer } = useTool(currentTool(), currentClass(), widthPx, { size, marks, change });
  // A click before the model's hills are there would be saved as the picture's only hill.
  const isReady = editor && !(isProposal && busy);
  useKeys({ n: next, "ctrl+z": () => undo?.(), "ctrl+shift+z": () => redo?.(), "ctrl+y": () => redo?.() });

  const controls = (
    <>
      <IconButton name="undo" label={t().undo} disabled={!undo} onClick={() => undo?.()} />
      <IconButton name="redo" label={t().redo} disabled={!redo} onClick={() => redo?.()} />
      {!isHills && <OpacitySlider />}
      {(!isProposal || isStalled.value) && <SaveState />}
    </>
  );
  return (
    <>
      <section class="centre" aria-busy={!isReady} onPointerDown={() => (chosenPath.value = path)}>
        <Viewer size={size} tool={isReady ? tool : undefined} controls={controls}>
          {(scale) => (
            <>
              <Photo path={path} size={size} scale={scale} />
              {detail && !isHills && <Overlay detail={detail} faint />}
              <Drawing size={size}>
                <OtherShapes shapes={others} />
                <Marks marks={marks} scale={scale} />
                <Marks marks={draft} scale={scale} />
                {pointer && currentTool() === "brush" && <Outline d={discPath(pointer, widthPx / 2)} colour="#fff" />}
              </Drawing>
            </>
          )}
        </Viewer>
        {busy && <Busy text={t().analysing} />}
      </section>
      <aside class="panel">
        <h1 class="file-name">{path}</h1>
        {error && <Notice retry={retry}>{error}</Notice>}
        <Palette />
        {isHills && (
          <div class="pair">
            <button type="button" disabled={!isProposal || marks.length === 0} onClick={() => change(marks)}>
              {t().allRight}
            </button>
            <button type="button" disabled={marks.length === 0} onClick={() => change([])}>
              {t().clearHills}
            </button>
          </div>
        )}
        {others.length > 0 && <small>{t().locked(others.length)}</small>}
        <details>
          <summary>{t().shortcuts}</summary>
          {Object.entries({
            "B P E H M": t().keys.tools,
            "1 – 9": t().keys.classes,
            "[ ]": t().brushSize,
            "Ctrl Z": t().undo,
            "← → N": t().keys.pictures,
            O: t().keys.overlay,
          }).map(([keys, meaning]) => (
            <div class="row" key={keys}>
              <span>{meaning}</span>
              <kbd>{keys}</kbd>
            </div>
          ))}
        </details>
        <div class="foot">
          <CorrectedCount />
          <button type="button" class="primary" onClick={next}>
            {t().next}
            <Icon name="next" />
          </button>
        </div>
      </aside>
    </>
  );
}

export function CorrectStep() {
  const photos = useMemo(() => files.value.filter(({ kind }) => kind === "photo"), [files.value]);
  const { list, ranked } = useRanking(photos);
  // Until the user picks a picture or touches one, the least sure is offered.
  const path = (photos.find((photo) => photo.path === chosenPath.value) ?? list.at(0))?.path;
  if (!path) {
    return (
      <Empty title={t().noPhotos} text={t().noPhotosText}>
        <AddFiles primary />
      </Empty>
    );
  }
  const next = () => {
    const after = list.findIndex((photo) => photo.path === path) + 1;
    const waiting = corrected.value.has(path) ? list : [...list.slice(after), ...list.slice(0, after - 1)];
    const open = waiting.find((photo) => !corrected.value.has(photo.path));
    if (open) chosenPath.value = open.path;
    else step.value = "adapt";
  };
  const note = ranked < photos.length ? t().ranking(ranked, photos.length) : t().leastSure;
  return (
    <main class="bench">
      <FileList list={list} current={path} note={note} />
      <Picture key={path} path={path} next={next} />
    </main>
  );
}

import type { Results } from "../../src/server/api.ts";
import { downloadAddress } from "../client.ts";
import { figure, t } from "../language.ts";
import { ModelChoice } from "../parts/figures.tsx";
import { AddFiles } from "../parts/file-list.tsx";
import { Icon } from "../parts/icon.tsx";
import { Progress } from "../parts/notices.tsx";
import { analyse, choices, latest, running } from "../results/analysis.ts";
import { Findings } from "../results/field.tsx";
import { files, job, overview, selected } from "../state.ts";

const sizeOf = (bytes: number) => (bytes < 1e6 ? figure(bytes / 1e3, 1, " kB") : figure(bytes / 1e6, 1, " MB"));

function Downloads({ results: { folder, files: written } }: { results: Results }) {
  return (
    <section class="card">
      <div class="actions">
        <a class="button primary" href={downloadAddress(folder)} download>
          <Icon name="download" />
          {t().everything}
        </a>
        <a class="button" href={downloadAddress(`${folder}/report.html`)} target="_blank" rel="noopener">
          {t().openReport}
        </a>
        <span class="grow" />
        <code>{folder}</code>
      </div>
      <div class="downloads">
        {written.map(({ name, bytes }) => (
          <a key={name} href={downloadAddress(`${folder}/${name}`)} download>
            <Icon name="download" />
            <span>{name.replace(/\/$/, ".zip")}</span>
            <small>{sizeOf(bytes)}</small>
          </a>
        ))}
      </div>
    </section>
  );
}

function choose(change: Partial<typeof choices.value>): void {
  choices.value = { ...choices.value, ...change };
}

function FileChoice({ kind, names = [] }: { kind: "plots" | "track"; names?: string[] }) {
  if (names.length === 0) return null;
  return (
    <label class="field">
      {t()[kind]}
      <select
        value={choices.value[kind]}
        onChange={({ currentTarget }) => choose({ [kind]: currentTarget.value, startTime: "" })}
      >
        <option value="">{t().none}</option>
        {names.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}

function Choices() {
  const [{ labelme, track, startTime }, path] = [choices.value, selected.value?.path ?? ""];
  return (
    <>
      <div class="actions">
        <ModelChoice />
        <FileChoice kind="plots" names={overview.value?.plots} />
        <FileChoice kind="track" names={overview.value?.tracks} />
        {track && (
          <label class="field">
            {t().startTime}
            <input
              type="text"
              placeholder="2026-05-20T10:30:00+08:00"
              value={startTime}
              onInput={({ currentTarget }) => choose({ startTime: currentTarget.value })}
            />
          </label>
        )}
        <AddFiles text={t().addPlots} />
      </div>
      <div class="actions">
        <label class="tick grow">
          <input type="checkbox" checked={labelme} onChange={() => choose({ labelme: !labelme })} />
          {t().withLabelme}
        </label>
        <button type="button" title={path} onClick={() => analyse([path])}>
          {t().selectedOnly}
        </button>
        <button type="button" class="primary" onClick={() => analyse()}>
          {t().wholeFolder(t().files(files.value.length))}
        </button>
      </div>
    </>
  );
}

export function ResultsStep() {
  const results = latest.value[job.value];
  return (
    <main class="sheet">
      <section class="card">
        <div>
          <h1>{t().resultsTitle}</h1>
          <p>{t().resultsText}</p>
        </div>
        {running.value ? <Progress text={t().analysing} {...running.value} /> : <Choices />}
      </section>
      {results && <Findings key={results.folder} results={results} />}
      {results && <Downloads results={results} />}
    </main>
  );
}

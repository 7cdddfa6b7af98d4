import { useEffect, useState } from "preact/hooks";
import { JOBS } from "../src/server/api.ts";
import { language, t } from "./language.ts";
import { AddFiles } from "./parts/file-list.tsx";
import { Icon } from "./parts/icon.tsx";
import { Busy, Empty } from "./parts/notices.tsx";
import { busyText, files, job, overview, problem, type Step, step, upload } from "./state.ts";
import { AdaptStep } from "./steps/adapt.tsx";
import { CorrectStep } from "./steps/correct.tsx";
import { LiveStep } from "./steps/live.tsx";
import { LookStep } from "./steps/look.tsx";
import { ResultsStep } from "./steps/results.tsx";

const STEPS = { look: LookStep, correct: CorrectStep, adapt: AdaptStep, results: ResultsStep, live: LiveStep };

function Header() {
  const steps = (Object.keys(STEPS) as Step[]).filter((name) => name !== "live" || overview.value?.hasCamera);
  const other = language.value === "en" ? "zh-CN" : "en";
  return (
    <header>
      <div class="brand">
        <img src="icon.svg" alt="" />
        <b>Paddyscope</b>
        <span>{overview.value?.folder}</span>
      </div>
      <nav>
        {steps.map((name, index) => (
          <button type="button" key={name} aria-current={step.value === name} onClick={() => (step.value = name)}>
            <i aria-hidden="true">{name === "live" ? "●" : index + 1}</i>
            {t().steps[name]}
          </button>
        ))}
      </nav>
      <div class="choices">
        <div class="switch">
          {JOBS.map((name) => (
            <button type="button" key={name} aria-pressed={job.value === name} onClick={() => (job.value = name)}>
              {t().jobs[name]}
            </button>
          ))}
        </div>
        <button type="button" class="quiet" lang={other} onClick={() => (language.value = other)}>
          {other === "en" ? "English" : "中文"}
        </button>
      </div>
    </header>
  );
}

function Content() {
  if (!overview.value) return <Empty title={t().loading} />;
  if (files.value.length === 0 && step.value !== "live") {
    return (
      <Empty title={t().emptyTitle} text={t().emptyText}>
        <AddFiles primary />
      </Empty>
    );
  }
  const Shown = STEPS[step.value];
  return <Shown key={job.value} />;
}

export function App() {
  const [isDropping, setDropping] = useState(false);
  const onDragOver = (event: DragEvent) => {
    event.preventDefault();
    setDropping(event.dataTransfer?.types.includes("Files") ?? false);
  };
  const onDrop = (event: DragEvent) => {
    event.preventDefault();
    setDropping(false);
    void upload([...(event.dataTransfer?.files ?? [])]);
  };
  useEffect(() => {
    addEventListener("dragover", onDragOver);
    addEventListener("dragleave", () => setDropping(false));
    addEventListener("drop", onDrop);
  }, []);
  return (
    <div class="app">
      <Header />
      <Content />
      {isDropping && <div class="drop">{t().dropHere}</div>}
      <div class="toasts">
        {busyText.value && <Busy text={busyText.value} />}
        {problem.value && (
          <div class="toast" role="alert">
            <Icon name="warning" />
            <span>{problem.value}</span>
            <button type="button" onClick={() => (problem.value = "")}>
              {t().dismiss}
            </button>
          </div>
        )}
      </div>
    </div>
  );
}

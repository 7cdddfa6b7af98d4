import { signal } from "@preact/signals";
import { clamp } from "../../src/records/statistics.ts";
import { useKeys } from "../hooks.ts";
import { className, t } from "../language.ts";
import { Swatch } from "../parts/figures.tsx";
import { Icon } from "../parts/icon.tsx";
import { classes, classNamed, colourOf, job, ownClasses } from "../state.ts";
import type { ToolName } from "./use-tool.ts";

const TOOLS = { lodging: ["brush", "polygon", "erase", "move"], seedlings: ["hill", "move"] } as const;
const TOOL_KEYS: Record<ToolName, string> = { brush: "b", polygon: "p", hill: "h", erase: "e", move: "m" };
/** The brush's width, as powers of two of the picture's long side. */
const BRUSH = { finest: -9, usual: -4.5, widest: -3, step: 0.5 };

const chosenTool = signal<ToolName>("brush");
const chosenClass = signal("lodged");
const brushPower = signal(BRUSH.usual);

export const currentTool = (): ToolName =>
  TOOLS[job.value].find((name) => name === chosenTool.value) ?? TOOLS[job.value][0];
export const currentClass = (): string =>
  classes.value.includes(chosenClass.value) ? chosenClass.value : classes.value[0];
export const brushShare = (): number => 2 ** brushPower.value;

function addClass(event: SubmitEvent & { currentTarget: HTMLFormElement }): void {
  event.preventDefault();
  const name = String(new FormData(event.currentTarget).get("name")).trim();
  event.currentTarget.reset();
  event.currentTarget.querySelector("input")?.blur();
  if (!name) return;
  ownClasses.value = { ...ownClasses.value, [job.value]: [...ownClasses.value[job.value], name] };
  chosenClass.value = classNamed(name);
}

export function Palette() {
  const tools = TOOLS[job.value];
  const resize = (power: number) => {
    brushPower.value = clamp(power, BRUSH.finest, BRUSH.widest);
  };
  useKeys({
    ...Object.fromEntries(tools.map((name) => [TOOL_KEYS[name], () => (chosenTool.value = name)])),
    ...Object.fromEntries(classes.value.map((name, i) => [i + 1, () => (chosenClass.value = name)])),
    "[": () => resize(brushPower.value - BRUSH.step),
    "]": () => resize(brushPower.value + BRUSH.step),
  });
  return (
    <>
      <div class="group">
        <div class="switch tools">
          {tools.map((name) => (
            <button
              type="button"
              key={name}
              title={TOOL_KEYS[name].toUpperCase()}
              aria-pressed={currentTool() === name}
              onClick={() => (chosenTool.value = name)}
            >
              <Icon name={name} />
              {t().tools[name]}
            </button>
          ))}
        </div>
        <small>{t().hints[currentTool()]}</small>
        {currentTool() === "brush" && (
          <label class="slider">
            {t().brushSize}
            <input
              type="range"
              {...{ min: BRUSH.finest, max: BRUSH.widest, step: BRUSH.step, value: brushPower.value }}
              onInput={({ currentTarget }) => resize(currentTarget.valueAsNumber)}
            />
          </label>
        )}
      </div>
      <div class="classes">
        {classes.value.map((name, i) => (
          <button
            type="button"
            key={name}
            aria-pressed={currentClass() === name}
            onClick={() => (chosenClass.value = name)}
          >
            <Swatch colour={colourOf(name)} />
            <span>{className(name)}</span>
            {i < 9 && <kbd>{i + 1}</kbd>}
          </button>
        ))}
        <form onSubmit={addClass}>
          <input type="text" name="name" maxLength={40} placeholder={t().newClass} aria-label={t().newClass} />
          <button type="submit">{t().add}</button>
        </form>
      </div>
    </>
  );
}

import {
  ARCHITECTURE_NAMES,
  ARCHITECTURES,
  type Blueprint,
  networkCost,
  PAPER_SIDE_PX,
  resolveOptions,
} from "../networks/architectures.ts";
import { BUNDLED_MODELS, readModel } from "./model-file.ts";

export interface ModelRecord extends Blueprint {
  name: string;
  kind: "architecture" | "bundled" | "file";
  task: "segment" | "detect";
  summary: string;
  parameters: number;
  /** Of the convolutions, for a square picture of `sidePx`. */
  multiplyAdds: number;
  sidePx: number;
}

/** As many classes as the papers count their parameters with. */
const CLASSES = { segment: ["background", "upright", "lodged"], detect: ["seedling"] };

export function describeModel(
  name: string,
  kind: ModelRecord["kind"],
  { architecture, options, classes }: Blueprint,
): ModelRecord {
  const { task, summary } = ARCHITECTURES[architecture];
  const cost = networkCost({ architecture, options, classes }, PAPER_SIDE_PX[task]);
  return { name, kind, task, summary, ...cost, sidePx: PAPER_SIDE_PX[task], architecture, options, classes };
}

/** The given models or, with none given, every architecture and then the bundled models. */
export async function listModels(models: string[] = []): Promise<ModelRecord[]> {
  const describeFile = async (model: string) =>
    describeModel(model, BUNDLED_MODELS.includes(model) ? "bundled" : "file", (await readModel(model)).info);
  if (models.length > 0) return Promise.all(models.map(describeFile));
  const architectures = ARCHITECTURE_NAMES.map((architecture) => {
    const [options, classes] = [resolveOptions(architecture, {}), CLASSES[ARCHITECTURES[architecture].task]];
    return describeModel(architecture, "architecture", { architecture, options, classes });
  });
  return [...architectures, ...(await Promise.all(BUNDLED_MODELS.map(describeFile)))];
}

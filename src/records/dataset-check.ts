export interface Finding {
  file: string;
  /** Names the file, the cause and the remedy. */
  message: string;
}

export interface ClassBalance {
  name: string;
  /** Its objects, or its pixels. */
  count: number;
  /** Of all objects, or of all pixels that are not ignored. */
  share: number | null;
  /** How many pictures hold the class. */
  pictures: number;
  picturesBySplit: Record<string, number>;
}

/** What `dataset check` finds. The counts leave out the pictures that have faults. */
export interface DatasetCheck {
  formatVersion: number;
  root: string;
  format: string;
  task: "segment" | "detect";
  pictures: number;
  /** The pictures in each split that the set has. */
  splits: Record<string, number>;
  classes: ClassBalance[];
  /** Points labelled `missing`. */
  missingHills: number;
  /** Each group of near-duplicate pictures, with the splits that it lies in. */
  duplicates: { files: string[]; splits: string[] }[];
  /** What would stop or corrupt training. */
  faults: Finding[];
  /** One line a cause, which names every file. */
  warnings: string[];
  contactSheet: string | null;
  report: string | null;
}

import type { Mask } from "./raster.ts";

/** The mask value of pixels that count for nothing, in training and in scoring. */
export const IGNORE = 255;

export const LODGING_CLASSES = ["background", "upright", "lodged", "harvested"] as const;
export const [BACKGROUND, UPRIGHT, LODGED, HARVESTED] = [0, 1, 2, 3];

export const SEEDLING_CLASSES = ["seedling", "floating"] as const;

export const MASK_VALUES = "0 background, 1 upright, 2 lodged, 3 harvested and 255 ignore";

/** The first value in a lodging mask that stands for no class. */
export function strayValue({ data }: Mask): number | undefined {
  for (let i = 0; i < data.length; i++) if (data[i] > HARVESTED && data[i] !== IGNORE) return data[i];
}

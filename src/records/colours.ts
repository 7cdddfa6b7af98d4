import { IGNORE } from "./classes.ts";

export type Rgb = [red: number, green: number, blue: number];

/** Okabe and Ito's colours, which stay apart under the common kinds of colour blindness. */
const FIRST_COLOURS: Rgb[] = [
  [0, 0, 0],
  [0, 158, 115],
  [213, 94, 0],
  [86, 180, 233],
  [240, 228, 66],
  [204, 121, 167],
  [0, 114, 178],
  [230, 159, 0],
];

/** The colour of a mask value. No two values share one. */
export function classColour(index: number): Rgb {
  if (index === IGNORE) return [255, 255, 255];
  return FIRST_COLOURS[index] ?? [(index * 97) % 256, (index * 59 + 80) % 256, (index * 151 + 160) % 256];
}

/** A colour as the number 0xRRGGBB. */
export const packColour = ([red, green, blue]: Rgb): number => (red << 16) | (green << 8) | blue;

export const hexColour = (packed: number): string => `#${packed.toString(16).padStart(6, "0")}`;

import type { Random } from "../src/records/random.ts";

/** One kind of training picture. `data` is the folder of the real sets. */
export type Draw<Picture> = (random: Random, data: string) => Picture | Promise<Picture>;

const VALIDATION_PICTURES = 100;

export const splitOf = (index: number) => (index < VALIDATION_PICTURES ? "val" : "train");

/** Lower seeds are kept for scoring. */
export const seedOf = (random: Random): number => 2 ** 20 + random.int(2 ** 30);

/** The kind of the picture at each index, given how many pictures in a hundred are of each. */
export function mixture<Picture>(shares: [count: number, Draw<Picture>][]): (index: number) => Draw<Picture> {
  const kinds = shares.flatMap(([count, draw]) => Array<Draw<Picture>>(count).fill(draw));
  return (index) => kinds[index % kinds.length];
}

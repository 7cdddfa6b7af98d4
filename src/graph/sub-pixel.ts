import { conv2d } from "./convolution.ts";
import { floats } from "./fold.ts";
import { depthToSpace } from "./layout.ts";
import { rewrite } from "./rewrite.ts";
import { constant, integers, node, type Tensor } from "./tensor.ts";

const FACTOR = 4;
const PIXELS = FACTOR ** 2;
const GEOMETRY = { stride: 1, dilation: 1, padding: 0, depthwise: false };

/** The share of the coarse cell at `cell` (−1, 0 or 1) in the fine pixel at `pixel`, counted from cell 0's first. */
const share = (pixel: number, cell: number) => Math.max(0, 1 - Math.abs((pixel + 0.5) / FACTOR - 0.5 - cell));

const repeated = (bias?: Tensor) => bias && constant(Array.from({ length: PIXELS }, () => [...floats(bias)]).flat());

/** conv3×3(upsample(x)) as one 3×3 on x itself, with a set of filters for each of a cell's pixels. */
function throughUpsampling(x: Tensor, weight: Tensor, bias?: Tensor): Tensor {
  const [[filters, depth], values] = [weight.shape, floats(weight)];
  const merged = new Float32Array(PIXELS * values.length);
  for (let pixel = 0; pixel < PIXELS; pixel++) {
    for (let tap = 0; tap < 9; tap++) {
      const [y, across] = [Math.floor(pixel / FACTOR) + Math.floor(tap / 3) - 1, (pixel % FACTOR) + (tap % 3) - 1];
      for (let cell = 0; cell < 9; cell++) {
        const part = share(y, Math.floor(cell / 3) - 1) * share(across, (cell % 3) - 1);
        for (let i = 0; part && i < values.length; i += 9)
          merged[pixel * values.length + i + cell] += part * values[i + tap];
      }
    }
  }
  const shape = x.shape.map((side, axis) => (axis < 2 ? side : side + 2));
  const padded = node("Pad", [x, integers([0, 0, 1, 1, 0, 0, 1, 1])], shape, { attributes: { mode: "edge" } });
  return conv2d(padded, constant(merged, [PIXELS * filters, depth, 3, 3]), repeated(bias), GEOMETRY);
}

/** A 1×1 convolution of each of the pixels that lie side by side in `cells`' channels. */
function onEachPixel(cells: Tensor, weight: Tensor, bias?: Tensor): Tensor {
  const [filters, depth] = weight.shape;
  const blocks = new Float32Array(PIXELS * filters * PIXELS * depth);
  for (let row = 0; row < PIXELS * filters; row++) {
    const [pixel, filter] = [Math.floor(row / filters), row % filters];
    blocks.set(floats(weight).subarray(filter * depth, (filter + 1) * depth), (row * PIXELS + pixel) * depth);
  }
  return conv2d(cells, constant(blocks, [PIXELS * filters, PIXELS * depth, 1, 1]), repeated(bias), GEOMETRY);
}

/**
 * Moves a head of the form bilinear ×4, 3×3, clamp, 1×1 down to the coarse grid, where the same multiply-adds run three
 * times as fast. The result is the same but in the outermost pixels, which see the edge repeated in place of zeros.
 */
export function withSubPixelHead<Name extends string>(folded: Record<Name, Tensor>): Record<Name, Tensor> {
  return rewrite(folded, (tensor) => {
    const [source, weight, bias] = tensor.inputs;
    const coarse = source?.inputs[0];
    if (!coarse || coarse.shape[2] * FACTOR !== source.shape[2]) return tensor;
    const kernel = tensor.op === "Conv" ? weight?.shape[2] : 0;
    if (source.op === "Resize" && weight && kernel === 3)
      return depthToSpace(throughUpsampling(coarse, weight, bias), FACTOR);
    if (source.op !== "DepthToSpace") return tensor;
    if (weight && kernel === 1) return depthToSpace(onEachPixel(coarse, weight, bias), FACTOR);
    return tensor.op === "Clip"
      ? depthToSpace(node("Clip", tensor.inputs.with(0, coarse), coarse.shape), FACTOR)
      : tensor;
  });
}

import type { RgbImage, Size } from "../records/raster.ts";

export async function resized(image: RgbImage, { width, height }: Size): Promise<RgbImage> {
  if (width === image.width && height === image.height) return image;
  const { pixelsOf } = await import("./pixels.ts");
  return { width, height, data: await pixelsOf(image).resize(width, height, { fit: "fill" }).raw().toBuffer() };
}

import { open } from "node:fs/promises";
import { CdrWriter } from "@foxglove/cdr";
import { McapWriter } from "@mcap/core";

function stamped(timeS) {
  return new CdrWriter()
    .int32(Math.floor(timeS) + 1000)
    .uint32(Math.round((timeS % 1) * 1e9))
    .string("camera");
}

function image(timeS, { width, height }, encoding, bytes) {
  const writer = stamped(timeS).uint32(height).uint32(width).string(encoding);
  return writer
    .uint8(0)
    .uint32(bytes.length / height)
    .uint8Array(bytes, true).data;
}

function cameraInfo(timeS, { width, height, fx, fy, cx, cy }) {
  const writer = stamped(timeS).uint32(height).uint32(width).string("plumb_bob").float64Array([], true);
  return writer
    .float64Array([fx, 0, cx, 0, fy, cy, 0, 0, 1, ...Array(21).fill(0)])
    .uint32Array(Array(6).fill(0))
    .uint8(0).data;
}

/** Sends frames of `{ timeS, image, depth?, sentMask? }` as a ROS 2 camera driver would, with the depth in millimetres. */
export async function sendMcap(send, camera, frames, chunkSize = 1) {
  let position = 0n;
  const write = async (bytes) => {
    position += BigInt(bytes.length);
    await send(Buffer.from(bytes));
  };
  const writer = new McapWriter({ writable: { write, position: () => position }, chunkSize });
  await writer.start({ profile: "ros2", library: "test" });
  const channel = async (topic, type) => {
    const schemaId = await writer.registerSchema({
      name: `sensor_msgs/msg/${type}`,
      encoding: "ros2msg",
      data: new Uint8Array(),
    });
    const channelId = await writer.registerChannel({ topic, schemaId, messageEncoding: "cdr", metadata: new Map() });
    return (timeS, data) => {
      const logTime = BigInt(Math.round((1000 + timeS) * 1e9));
      return writer.addMessage({ channelId, sequence: 0, logTime, publishTime: logTime, data });
    };
  };
  const info = await channel("/camera/color/camera_info", "CameraInfo");
  const colour = await channel("/camera/color/image_raw", "Image");
  const depth = await channel("/camera/aligned_depth_to_color/image_raw", "Image");
  const mask = await channel("/camera/mask", "Image");
  for await (const frame of frames) {
    const { timeS } = frame;
    await info(timeS, cameraInfo(timeS, camera));
    await colour(timeS, image(timeS, camera, "rgb8", frame.image.data));
    const millimetres = frame.depth && new Uint16Array(frame.depth.data.map((metres) => Math.round(1000 * metres)));
    if (millimetres) await depth(timeS, image(timeS, camera, "16UC1", new Uint8Array(millimetres.buffer)));
    if (frame.sentMask) await mask(timeS, image(timeS, camera, "mono8", frame.sentMask.data));
  }
  await writer.end();
}

export async function writeMcap(path, camera, frames) {
  const file = await open(path, "w");
  await sendMcap((bytes) => file.write(bytes), camera, frames, 2 ** 20);
  await file.close();
}

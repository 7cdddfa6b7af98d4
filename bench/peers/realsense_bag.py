"""Prints what pyrealsense2 reads from a RealSense bag: the values that test/depth/recordings.test.ts expects.

python bench/peers/realsense_bag.py FILE.bag|FILE.db3 [ALIGNED.npy]

Which depth frame a pipeline pairs with the colour frame varies from run to run: see depth.frame.
"""

import hashlib
import json
import sys

import numpy as np
import pyrealsense2 as rs


def intrinsics(frame):
    i = frame.profile.as_video_stream_profile().intrinsics
    return {"width": i.width, "height": i.height, "fx": i.fx, "fy": i.fy, "cx": i.ppx, "cy": i.ppy}


def sha256(frame):
    return hashlib.sha256(np.asanyarray(frame.get_data()).tobytes()).hexdigest()


def every_depth_frame(path):
    """Straight from the sensor: a pipeline passes on only the frames that it can pair."""
    device = rs.context().load_device(path)
    device.set_real_time(False)
    sensor, queue, hashes = device.first_depth_sensor(), rs.frame_queue(100, keep_frames=True), {}
    sensor.open(sensor.get_stream_profiles()[0])
    sensor.start(queue)
    while (result := queue.try_wait_for_frame(2000))[0]:
        hashes[result[1].frame_number] = sha256(result[1])
    return hashes


config = rs.config()
config.enable_device_from_file(sys.argv[1], repeat_playback=False)
pipeline = rs.pipeline()
pipeline.start(config).get_device().as_playback().set_real_time(False)
frames = pipeline.wait_for_frames()
depth, colour = frames.get_depth_frame(), frames.get_color_frame()
aligned = np.asanyarray(rs.align(rs.stream.color).process(frames).get_depth_frame().get_data())
report = {
    "depth": {"frame": depth.frame_number, "unitM": depth.get_units(), "sha256": sha256(depth), **intrinsics(depth)},
    "depthFrames": every_depth_frame(sys.argv[1]),
    "colour": {"sha256": sha256(colour), **intrinsics(colour)},
    "translation": depth.profile.get_extrinsics_to(colour.profile).translation,
    "alignedGrid": aligned[40::80, 40::80].tolist(),
    "alignedPixels": int((aligned > 0).sum()),
}
print(json.dumps(report))
if len(sys.argv) > 2:
    np.save(sys.argv[2], aligned)
pipeline.stop()

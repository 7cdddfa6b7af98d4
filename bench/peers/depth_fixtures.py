"""Writes test/depth/fixtures with other people's writers: rosbags, mcap, OpenCV, tifffile and NumPy.

python bench/peers/depth_fixtures.py test/depth/fixtures

Every depth image is 32x24 and holds 2000 + 100 * frame + column + 2 * row millimetres, with a hole at its first pixel.
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

import cv2
import mcap.writer
import numpy as np
import tifffile
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

out = Path(sys.argv[1])
store = get_typestore(Stores.ROS2_HUMBLE)
WIDTH, HEIGHT = 32, 24


def millimetres(frame=0):
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    depth = (2000 + 100 * frame + columns + 2 * rows).astype(np.uint16)
    depth[0, 0] = 0
    return depth


def metres(frame=0, hole=np.nan):
    return np.where(millimetres(frame) > 0, millimetres(frame) / 1000, hole).astype(np.float32)


def make(name, *fields):
    package, kind = name.split("/")
    return store.types[f"{package}/msg/{kind}"](*fields)


def header(ms, frame):
    return make("std_msgs/Header", make("builtin_interfaces/Time", 1_700_000_000 + ms // 1000, ms % 1000 * 10**6), frame)


def image(ms, frame, array, encoding, padding=0):
    rows = np.pad(array.reshape(len(array), -1).view(np.uint8), ((0, 0), (0, padding)))
    big = int(array.dtype.byteorder == ">")
    return make("sensor_msgs/Image", header(ms, frame), *array.shape[:2], encoding, big, rows.shape[1], rows.ravel())


def info(ms, frame, focal):
    k = np.array([focal, 0, 15.5, 0, focal, 11.5, 0, 0, 1.0])
    p = np.c_[k.reshape(3, 3), np.zeros(3)].ravel()
    roi = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    return make("sensor_msgs/CameraInfo", header(ms, frame), HEIGHT, WIDTH, "plumb_bob", np.zeros(5), k, np.eye(3).ravel(), p, 0, 0, roi)


def link(parent, child, translation, quaternion):
    pose = make("geometry_msgs/Transform", make("geometry_msgs/Vector3", *translation), make("geometry_msgs/Quaternion", *quaternion))
    return make("geometry_msgs/TransformStamped", header(0, parent), child, pose)


def aligned(colour_of, depth_of, suffixes=("", "")):
    """Six frames at 10 a second. Depth is stamped 8 ms late, recorded 250 ms late, and lacks frame 3."""
    for frame in range(6):
        ms, rgb = 100 * frame, np.full((HEIGHT, WIDTH, 3), [10 * frame, 120, 200], np.uint8)
        yield ms, "/camera/infra1/image_rect_raw", image(ms, "infra", rgb[..., 0].copy(), "mono8")
        yield ms, "/camera/color/image_raw" + suffixes[0], colour_of(ms, rgb)
        yield ms, "/camera/color/camera_info", info(ms, "colour", 30.0)
        yield ms, "/chatter", make("std_msgs/String", "hello")
        if frame != 3:
            yield ms + 250, "/camera/aligned_depth_to_color/image_raw" + suffixes[1], depth_of(ms + 8, frame)


def unaligned():
    """A post 2 m away in columns 14 to 17, seen by a depth camera 0.2 m right of a colour camera of twice its focal length."""
    optical = (-0.5, 0.5, -0.5, 0.5)
    links = [link("body", "depth", (0.0, -0.2, 0.0), optical), link("body", "colour", (0.0, 0.0, 0.0), optical)]
    depth = np.full((HEIGHT, WIDTH), 4000, np.uint16)
    depth[:, 14:18] = 2000
    yield 0, "/tf_static", make("tf2_msgs/TFMessage", links)
    yield 1, "/camera/color/camera_info", info(0, "colour", 40.0)
    yield 2, "/camera/depth/camera_info", info(0, "depth", 20.0)
    yield 3, "/camera/color/image_raw", image(0, "colour", np.zeros((HEIGHT, WIDTH, 3), np.uint8), "rgb8")
    yield 4, "/camera/depth/image_rect_raw", image(0, "depth", depth, "16UC1")


def realsense():
    """The topics of librealsense 2.59's recorder, with depth in quarters of a millimetre."""
    camera = make("std_msgs/String", "width=32;height=24;fx=30;ppx=15.5;fy=31;ppy=11.5;model=Brown Conrady;coeffs=0,0,0,0,0")
    yield 0, "/device_0/sensor_0/option/Depth_Units/value", make("std_msgs/String", "0.000250")
    yield 0, "/device_0/sensor_0/Depth_0/camera_info", camera
    yield 0, "/device_0/sensor_1/Color_0/camera_info", camera
    yield 1, "/device_0/sensor_0/Depth_0/image/data", image(1, "Depth", millimetres() * 4, "16UC1")
    yield 2, "/device_0/sensor_1/Color_0/image/data", image(2, "Color", np.zeros((HEIGHT, WIDTH, 3), np.uint8), "rgb8")


def serialised(messages):
    for ms, topic, message in sorted(messages, key=lambda entry: entry[0]):
        yield 1_700_000_000 * 10**9 + ms * 10**6, topic, message.__msgtype__, bytes(store.serialize_cdr(message, message.__msgtype__))


def with_rosbags(name, plugin, messages):
    with tempfile.TemporaryDirectory() as folder:
        with Writer(Path(folder, "bag"), version=8, storage_plugin=plugin) as writer:
            connections = {}
            for ns, topic, kind, data in serialised(messages):
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                writer.write(connections[topic], ns, data)
        shutil.copy(next(Path(folder, "bag").glob("*" + Path(name).suffix)), out / name)


def with_mcap(name, compression, messages):
    stream = io.BytesIO()
    writer = mcap.writer.Writer(stream, chunk_size=4096, compression=compression)
    writer.start("ros2")
    channels = {}
    for ns, topic, kind, data in serialised(messages):
        if topic not in channels:
            channels[topic] = writer.register_channel(topic, "cdr", writer.register_schema(kind, "ros2msg", b""))
        writer.add_message(channels[topic], ns, data, ns)
    writer.finish()
    (out / name).write_bytes(stream.getvalue())


def compressed(ms, kind, data):
    return make("sensor_msgs/CompressedImage", header(ms, "colour"), kind, np.frombuffer(data, np.uint8))


png = lambda array: cv2.imencode(".png", array)[1].tobytes()
rgb8 = lambda ms, rgb: image(ms, "colour", rgb, "rgb8")
bgra8 = lambda ms, rgb: image(ms, "colour", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA), "bgra8", padding=8)
yuyv = lambda ms, rgb: image(ms, "colour", cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_YUY2), "yuv422_yuy2")
png_colour = lambda ms, rgb: compressed(ms, "rgb8; png compressed bgr8", png(rgb[..., ::-1]))
whole = lambda ms, frame: image(ms, "colour", millimetres(frame), "16UC1")
big_endian = lambda ms, frame: image(ms, "colour", millimetres(frame).astype(">u2"), "16UC1", padding=2)
floats = lambda ms, frame: image(ms, "colour", metres(frame), "32FC1")
png_depth = lambda ms, frame: compressed(ms, "16UC1; compressedDepth png", bytes(12) + png(millimetres(frame)))

with_rosbags("plain.db3", StoragePlugin.SQLITE3, aligned(bgra8, floats))
with_rosbags("realsense.db3", StoragePlugin.SQLITE3, realsense())
with_rosbags("unaligned.mcap", StoragePlugin.MCAP, unaligned())
with_mcap("zstd.mcap", mcap.writer.CompressionType.ZSTD, aligned(rgb8, whole))
with_mcap("lz4.mcap", mcap.writer.CompressionType.LZ4, aligned(yuyv, big_endian))
with_mcap("png.mcap", mcap.writer.CompressionType.NONE, aligned(png_colour, png_depth, ("/compressed", "/compressedDepth")))

cv2.imwrite(str(out / "millimetres.png"), millimetres())
cv2.imwrite(str(out / "tenths.tif"), millimetres() * 10)
tifffile.imwrite(out / "metres.tiff", metres(hole=np.inf), compression="zlib")
np.save(out / "metres.npy", metres())
np.save(out / "quarters-by-column.npy", np.asfortranarray(millimetres() * 4)[..., None])

for suffix in ("yml", "json", "xml"):
    storage = cv2.FileStorage(str(out / f"opencv.{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", np.array([[615.25, 0, 320.5], [0, 614.75, 241], [0, 0, 1]]))
    storage.write("distortion_coefficients", np.array([[-0.25], [0.125], [0.001], [-0.002], [0]]))
    storage.release()

"""Bags written by rosbags and mcap, as ROS would write them."""

import math

import cv2
import numpy as np
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

KINDS = ("bag", "bag-bz2", "bag-lz4", "db3", "mcap", "mcap-ros1")
STORES = {1: get_typestore(Stores.ROS1_NOETIC), 2: get_typestore(Stores.ROS2_HUMBLE)}
EPOCH_S = 1_700_000_000


def ros_version(kind):
    return 1 if "bag" in kind or "ros1" in kind else 2


class Messages:
    def __init__(self, kind):
        self._ros1, self._types = ros_version(kind) == 1, STORES[ros_version(kind)].types

    def _make(self, kind, time_s, *fields):
        stamp = self._types["builtin_interfaces/msg/Time"](*divmod(round(time_s * 1e9), 10**9))
        header = self._types["std_msgs/msg/Header"](*[0] * self._ros1, stamp, "camera")
        return self._types[f"sensor_msgs/msg/{kind}"](header, *fields)

    def image(self, time_s, size, encoding, rows, big_endian=0):
        """`rows` are bytes, padding included."""
        fields = size[1], size[0], encoding, big_endian, rows.shape[1], rows.ravel()
        return self._make("Image", time_s, *fields)

    def compressed(self, time_s, data, name="jpeg"):
        return self._make("CompressedImage", time_s, name, np.frombuffer(data, np.uint8))

    def jpeg(self, time_s, picture):
        return self.compressed(time_s, cv2.imencode(".jpg", picture)[1].tobytes())

    def camera_info(self, time_s, lens):
        matrices = np.zeros(5), lens.matrix(), np.eye(3), lens.matrix() @ np.eye(3, 4)
        whole = self._types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
        fields = *lens.size[::-1], "plumb_bob", *(matrix.ravel() for matrix in matrices)
        return self._make("CameraInfo", time_s, *fields, 0, 0, whole)

    def imu(self, time_s, roll_deg, pitch_deg):
        """In REP 103's axes, where a positive pitch is bow down."""
        (cr, sr), (cp, sp) = (
            (math.cos(half), math.sin(half)) for half in np.radians([roll_deg, -pitch_deg]) / 2
        )
        turn = self._types["geometry_msgs/msg/Quaternion"](sr * cp, cr * sp, -sr * sp, cr * cp)
        still, unknown = self._types["geometry_msgs/msg/Vector3"](0, 0, 0), np.zeros(9)
        return self._make("Imu", time_s, turn, unknown, still, unknown, still, unknown)


def write_bag(folder, kind, entries, name="voyage"):
    """`entries` are (topic, log time, message). Returns the file that holds them."""
    store = STORES[ros_version(kind)]
    serialize = store.serialize_ros1 if ros_version(kind) == 1 else store.serialize_cdr
    rows = (
        (topic, message.__msgtype__, round(log_s * 1e9), serialize(message, message.__msgtype__))
        for topic, log_s, message in entries
    )
    if kind == "mcap-ros1":
        return _write_ros1_mcap(folder / f"{name}.mcap", store, rows)
    if kind.startswith("bag"):
        writer = rosbag1.Writer(path := folder / f"{name}.bag")
        if "-" in kind:
            writer.set_compression(writer.CompressionFormat[kind[4:].upper()])
        writer.chunk_threshold = 100_000
    else:
        plugin = rosbag2.StoragePlugin["SQLITE3" if kind == "db3" else "MCAP"]
        writer = rosbag2.Writer(path := folder / name, version=8, storage_plugin=plugin)
    connections = {}
    with writer:
        for topic, kind_name, log_ns, data in rows:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind_name, typestore=store)
            writer.write(connections[topic], log_ns, data)
    return next(path.glob(f"*.{kind}")) if path.is_dir() else path


def _write_ros1_mcap(path, store, rows):
    with path.open("wb") as file:
        writer, channels = McapWriter(file, 100_000, CompressionType.ZSTD), {}
        writer.start("ros1")
        for topic, kind, log_ns, data in rows:
            if topic not in channels:
                definition = store.generate_msgdef(kind)[0].encode()
                schema = writer.register_schema(kind.replace("/msg", ""), "ros1msg", definition)
                channels[topic] = writer.register_channel(topic, "ros1", schema)
            writer.add_message(channels[topic], log_ns, bytes(data), log_ns)
        writer.finish()
    return path

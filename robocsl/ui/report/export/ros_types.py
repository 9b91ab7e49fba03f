"""The ROS 2 message types that an MCAP export uses, with their fields as in the Humble release."""

from typing import Literal

Distro = Literal["humble", "jazzy"]

_FIELDS = {
    "builtin_interfaces/Duration": "int32 sec, uint32 nanosec",
    "builtin_interfaces/Time": "int32 sec, uint32 nanosec",
    "geometry_msgs/Point": "float64 x, float64 y, float64 z",
    "geometry_msgs/Pose": "geometry_msgs/Point position, geometry_msgs/Quaternion orientation",
    "geometry_msgs/Quaternion": "float64 x, float64 y, float64 z, float64 w",
    "geometry_msgs/Transform": (
        "geometry_msgs/Vector3 translation, geometry_msgs/Quaternion rotation"
    ),
    "geometry_msgs/TransformStamped": (
        "std_msgs/Header header, string child_frame_id, geometry_msgs/Transform transform"
    ),
    "geometry_msgs/Vector3": "float64 x, float64 y, float64 z",
    "nav_msgs/MapMetaData": (
        "builtin_interfaces/Time map_load_time, float32 resolution, uint32 width, uint32 height, "
        "geometry_msgs/Pose origin"
    ),
    "nav_msgs/OccupancyGrid": "std_msgs/Header header, nav_msgs/MapMetaData info, int8[] data",
    "sensor_msgs/CameraInfo": (
        "std_msgs/Header header, uint32 height, uint32 width, string distortion_model, "
        "float64[] d, float64[9] k, float64[9] r, float64[12] p, uint32 binning_x, "
        "uint32 binning_y, sensor_msgs/RegionOfInterest roi"
    ),
    "sensor_msgs/CompressedImage": "std_msgs/Header header, string format, uint8[] data",
    "sensor_msgs/JointState": (
        "std_msgs/Header header, string[] name, float64[] position, float64[] velocity, "
        "float64[] effort"
    ),
    "sensor_msgs/Range": (
        "std_msgs/Header header, uint8 radiation_type, float32 field_of_view, float32 min_range, "
        "float32 max_range, float32 range"
    ),
    "sensor_msgs/RegionOfInterest": (
        "uint32 x_offset, uint32 y_offset, uint32 height, uint32 width, bool do_rectify"
    ),
    "std_msgs/ColorRGBA": "float32 r, float32 g, float32 b, float32 a",
    "std_msgs/Header": "builtin_interfaces/Time stamp, string frame_id",
    "std_msgs/String": "string data",
    "tf2_msgs/TFMessage": "geometry_msgs/TransformStamped[] transforms",
    "visualization_msgs/Marker": (
        "std_msgs/Header header, string ns, int32 id, int32 type, int32 action, "
        "geometry_msgs/Pose pose, geometry_msgs/Vector3 scale, std_msgs/ColorRGBA color, "
        "builtin_interfaces/Duration lifetime, bool frame_locked, geometry_msgs/Point[] points, "
        "std_msgs/ColorRGBA[] colors, string texture_resource, "
        "sensor_msgs/CompressedImage texture, visualization_msgs/UVCoordinate[] uv_coordinates, "
        "string text, string mesh_resource, visualization_msgs/MeshFile mesh_file, "
        "bool mesh_use_embedded_materials"
    ),
    "visualization_msgs/MarkerArray": "visualization_msgs/Marker[] markers",
    "visualization_msgs/MeshFile": "string filename, uint8[] data",
    "visualization_msgs/UVCoordinate": "float32 u, float32 v",
}
_ADDED = {"humble": {}, "jazzy": {"sensor_msgs/Range": ["float32 variance"]}}

TOPICS = {
    "/tf": "tf2_msgs/msg/TFMessage",
    "/joint_states": "sensor_msgs/msg/JointState",
    "/sonar": "sensor_msgs/msg/Range",
    "/front_camera/image_raw/compressed": "sensor_msgs/msg/CompressedImage",
    "/front_camera/camera_info": "sensor_msgs/msg/CameraInfo",
    "/wrist_camera/image_raw/compressed": "sensor_msgs/msg/CompressedImage",
    "/wrist_camera/camera_info": "sensor_msgs/msg/CameraInfo",
    "/map": "nav_msgs/msg/OccupancyGrid",
    "/markers": "visualization_msgs/msg/MarkerArray",
    "/decisions": "std_msgs/msg/String",
    "/state": "std_msgs/msg/String",
}


def definition(type_name: str, distro: Distro) -> str:
    """Return a type's `ros2msg` schema: its own fields, then those of each type within it."""
    names = [type_name.replace("/msg/", "/")]
    parts: list[str] = []
    for name in names:  # the list grows as nested types are found
        fields = _FIELDS[name].split(", ") + _ADDED[distro].get(name, [])
        parts.append("".join(f"{line}\n" for line in ([f"MSG: {name}"] if parts else []) + fields))
        for field in fields:
            if (inner := field.split()[0].removesuffix("[]")) in _FIELDS and inner not in names:
                names.append(inner)
    return f"{'=' * 80}\n".join(parts)

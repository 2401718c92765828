"""ROS 1 and ROS 2 recordings, whole or cut off, with no ROS installed."""

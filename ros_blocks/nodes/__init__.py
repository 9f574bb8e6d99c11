"""The ROS 2 side: convert, call, publish. The only package that imports rclpy."""

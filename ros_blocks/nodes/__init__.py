"""The ROS 2 side: convert, call, publish. The only room that imports rclpy."""

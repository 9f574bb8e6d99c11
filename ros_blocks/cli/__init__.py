"""The ros-blocks command."""

"""The live page: what it shows, and what its buttons do. `nodes.view` joins it to ROS."""

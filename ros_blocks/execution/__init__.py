"""Sends moves, drives the arm, watches, stops and recovers. It has no clock and no ROS."""

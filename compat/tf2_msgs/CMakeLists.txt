# PyPI has no tf2_msgs, so pip installs get this one. Its message has upstream's type hash.
cmake_minimum_required(VERSION 3.21)
project(tf2_msgs)

foreach(package ament_cmake rosidl_default_generators geometry_msgs)
  find_package(${package} REQUIRED)
endforeach()
rosidl_generate_interfaces(tf2_msgs msg/TFMessage.msg DEPENDENCIES geometry_msgs)
include(${PROJECT_SOURCE_DIR}/../../cmake/forget_missing_includes.cmake)
ament_package()

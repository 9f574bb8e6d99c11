# PyPI has no control_msgs, so pip installs get this one. It has upstream's fields.
cmake_minimum_required(VERSION 3.21)
project(control_msgs)

foreach(package ament_cmake rosidl_default_generators action_msgs)
  find_package(${package} REQUIRED)
endforeach()
rosidl_generate_interfaces(
  control_msgs msg/GripperCommand.msg action/GripperCommand.action DEPENDENCIES action_msgs
)
include(${PROJECT_SOURCE_DIR}/../../cmake/forget_missing_includes.cmake)
ament_package()

# PyPI has no control_msgs, so pip installs get this one. It has upstream's fields.
cmake_minimum_required(VERSION 3.21)
project(control_msgs)

set(NEEDS action_msgs builtin_interfaces sensor_msgs std_msgs trajectory_msgs)
foreach(package ament_cmake rosidl_default_generators ${NEEDS})
  find_package(${package} REQUIRED)
endforeach()
rosidl_generate_interfaces(
  control_msgs
  msg/GripperCommand.msg msg/JointComponentTolerance.msg msg/JointTolerance.msg
  action/FollowJointTrajectory.action action/GripperCommand.action
  action/ParallelGripperCommand.action
  DEPENDENCIES ${NEEDS}
)
include(${PROJECT_SOURCE_DIR}/../../cmake/forget_missing_includes.cmake)
ament_package()

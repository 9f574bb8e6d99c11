# colcon builds this file directly. pip runs it through setup.py.
cmake_minimum_required(VERSION 3.21)
project(ros_blocks)

foreach(package ament_cmake rosidl_default_generators action_msgs builtin_interfaces geometry_msgs std_msgs)
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg action/*.action)
rosidl_generate_interfaces(
  ros_blocks ${interfaces} DEPENDENCIES action_msgs builtin_interfaces geometry_msgs std_msgs
)
include(cmake/forget_missing_includes.cmake)

# The generator has claimed the Python package's name, so ament_python_install_package cannot be
# called again. Our modules are laid over its output, without any that an editable install made.
install(
  DIRECTORY ros_blocks
  DESTINATION ${PYTHON_INSTALL_DIR}
  PATTERN msg EXCLUDE
  PATTERN action EXCLUDE
  PATTERN __pycache__ EXCLUDE
  PATTERN *.so EXCLUDE
)
install(DIRECTORY config launch DESTINATION share/ros_blocks)

set(BUILD_VENV "$ENV{VIRTUAL_ENV}" CACHE STRING "A virtual environment that holds torch")
foreach(program perception planner arm detector player simulator view ros-blocks)
  if(program STREQUAL ros-blocks)
    set(MODULE ros_blocks)
  else()
    set(MODULE "ros_blocks.nodes ${program}")
  endif()
  configure_file(scripts/start.sh.in scripts/${program} @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/scripts/${program} DESTINATION lib/ros_blocks)
endforeach()

ament_export_dependencies(rosidl_default_runtime)
ament_package()

# ROS wheels from PyPI name include folders of the machine that built them, and CMake refuses
# folders that do not exist. On an ordinary ROS install this finds nothing to drop.
get_directory_property(imported_targets IMPORTED_TARGETS)
list(FILTER imported_targets INCLUDE REGEX "__rosidl_generator_py$")
foreach(imported IN LISTS imported_targets)
  get_property(folders TARGET ${imported} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  set(kept "")
  foreach(folder IN LISTS folders)
    if(EXISTS "${folder}" OR folder MATCHES "^\\$<")
      list(APPEND kept "${folder}")
    endif()
  endforeach()
  set_property(TARGET ${imported} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${kept})
endforeach()

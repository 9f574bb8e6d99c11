# Intel RealSense, through realsense2_camera. Start the driver like this:
#   eval "$(ros-blocks env)"
#   ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true
# The images are in camera_color_optical_frame, and the driver's TF tree starts at camera_link.
format: 1

depth_image: /camera/camera/aligned_depth_to_color/image_raw
camera_info: /camera/camera/aligned_depth_to_color/camera_info
color_image: /camera/camera/color/image_raw
# A D405's colour is on this topic in its place, unless its driver is recent:
# color_image: /camera/camera/color/image_rect_raw

# A cloud is several times as many bytes. To use one all the same, start the driver with
# pointcloud.enable:=true pointcloud.ordered_pc:=true, and replace the three topics with this:
# points: /camera/camera/depth/color/points

# Orbbec, through orbbec_camera. Start the driver like this, with your own model's launch file:
#   eval "$(ros-blocks env)"
#   ros2 launch orbbec_camera gemini_330_series.launch.py \
#     depth_registration:=true enable_colored_point_cloud:=true ordered_pc:=true
# The cloud is in camera_color_optical_frame.
format: 1

points: /camera/depth_registered/points

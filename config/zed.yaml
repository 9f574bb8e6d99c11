# Stereolabs ZED, through zed_wrapper. Start the driver like this, with your own model:
#   eval "$(ros-blocks env)"
#   ros2 launch zed_wrapper zed_camera.launch.py camera_model:=zed2 publish_tf:=false
# Without the last, the driver gives the camera the parent odom, and your calibration a second one.
# The cloud is in zed_left_camera_frame, which is a body frame: x forward, z up.
format: 1

points: /zed/zed_node/point_cloud/cloud_registered

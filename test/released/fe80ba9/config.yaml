format: 1
points: /camera/depth_registered/points
target_frame: base_link
Block-Size: [0.04, "0.025"]
workspace: 0.2, 0.6, -0.3, 0.3
viewpoint: 90
qos: best-effort
catalogue:
  - {name: no, aliases: cell, color: purple, size: 0.038}
  - {name: sensor, colour: "#148c96"}
  - {name: 007, tag: 7, tag_family: aruco_4x4}
models: models
calibration: calibration.json
flat: off
retries: 3.0
execute: yes
tool_offset: 0.1
gripper_opening: 0.064
finger_size: [0.016, 0.006, 0.072]
reach: 0.78
keep_out: [[-0.12, 0.12, -0.12, 0.12, 0, 0.6], [0.5, 0.6, 0.3, 0.4, 0, 0.2]]
rest_position: [0.17, 0.3, 0.24]
training: {epochs: 20}

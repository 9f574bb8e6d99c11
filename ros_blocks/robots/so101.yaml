# An SO-101. It points straight down only low over the table, and up to about 28 cm from its base.
format: 1
execute: true
target_frame: base_link
tool_frame: gripper_frame_link
rest_joints: [-1.4, -0.6, 0.0, 1.4, 0]
arm_action: /arm_controller/follow_joint_trajectory
gripper_action: /gripper_controller/follow_joint_trajectory
gripper_joint: gripper
gripper_positions: [0.4, -0.15]
arm_tolerance: 0.004
clearance: 0.004

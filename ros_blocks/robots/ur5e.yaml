# A UR5e with a Robotiq 2F-85. Its /robot_description must hold both.
format: 1
execute: true
target_frame: base_link
tool_frame: tool0
tool_offset: 0.145  # Add the thickness of any coupling that the description has.
rest_joints: [1.0, -1.9, 1.9, -1.57, -1.57, 0]
# From ROS 2 Lyrical on, the controller is /joint_trajectory_controller.
arm_action: /scaled_joint_trajectory_controller/follow_joint_trajectory
gripper_action: /robotiq_gripper_controller/gripper_cmd
gripper_positions: [0, 0.7929]
clearance: 0.006

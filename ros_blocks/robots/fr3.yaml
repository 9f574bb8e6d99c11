# A Franka FR3 with its hand.
format: 1
execute: true
target_frame: fr3_link0
tool_frame: fr3_hand_tcp
rest_joints: [1.0, -0.6, 0, -2.3, 0, 1.7, 0.785]
arm_action: /fr3_arm_controller/follow_joint_trajectory
gripper_action: /franka_gripper/gripper_action
gripper_joint: fr3_finger_joint1
# The driver aborts a goal that is any wider than the hand measured itself to be when it was homed.
gripper_positions: [0.039, 0]
clearance: 0.006

# The simulated robot, as the stack knows it. A real arm needs the same settings.
format: 1
execute: true
target_frame: base_link
tool_frame: tool0
block_size: 0.04
workspace: [0.2, 0.6, -0.28, 0.28]
tool_offset: 0.1
gripper_opening: 0.064
finger_size: [0.016, 0.006, 0.072]
hand_size: [0.056, 0.08]
reach: [0.18, 0.78]
keep_out: [[-0.12, 0.12, -0.12, 0.12, 0, 0.6]]  # The arm's own base and shoulder.
rest_position: [0.17, 0.3, 0.24]
max_speed: 0.35
max_turn_speed: 2.5
arm_tolerance: 0.0005
gripper_time: 0.25
place_tolerance: 0.003
clearance: 0.002

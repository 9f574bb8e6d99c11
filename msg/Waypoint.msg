# Go to the pose in a straight line, then set the gripper.

string name  # approach, grasp, lift, carry, lower, release or retreat
geometry_msgs/Pose pose
bool gripper_closed

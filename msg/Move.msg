# One pick and place for a controller, or the withdrawal of one that was sent before.
# Poses are the tool's: z down, with the fingers closing along y.

std_msgs/Header header  # pick_pose and target_pose carry the same stamp.
string id               # Never used twice, even after a restart.
bool withdrawn          # If true, stop working on this id. The fields below are then empty.

int32 block
float64 block_size
geometry_msgs/Pose pick_pose
geometry_msgs/Pose target_pose
Waypoint[] waypoints

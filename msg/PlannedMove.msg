# One move of a Plan.

int32 block      # Or an object's id.
bool only_picks  # It ends at the lift, which is then its target.

# The block's centre and yaw before and after, in the table frame.
geometry_msgs/Point start
float64 start_yaw
geometry_msgs/Point to
float64 yaw

float64 confidence  # The chance that this is the move that was meant.

# The tool's poses, in the Plan's header frame.
geometry_msgs/Pose pick_pose
geometry_msgs/Pose target_pose
Waypoint[] waypoints

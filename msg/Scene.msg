# What is on the table. The table frame has z up from the table top, x away from the speaker,
# y to the speaker's left, and its origin at the centre of the workspace.

std_msgs/Header header         # The cloud's stamp, and the output frame.
builtin_interfaces/Time made   # When perception published it. A camera's clock may be another.
geometry_msgs/Pose table       # The table frame's pose in the output frame.
float64[2] workspace           # Extent along x and y.
geometry_msgs/Point[] outline  # Corners of the convex part of the workspace that is table.
Block[] blocks
Obstacle[] obstacles
SceneObject[] objects          # Only with a detector.
bool still                     # Nothing on the table has moved lately.
float64[] estimated_sizes      # The cubes' edges, if perception was given none.

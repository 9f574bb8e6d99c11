# A box around something that is no block, in the table frame.

geometry_msgs/Point position  # The centre.
geometry_msgs/Vector3 size
float64 yaw

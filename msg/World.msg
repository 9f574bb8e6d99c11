# The Scene as a grid of block ids. Every block of the Scene has at least one cell.

std_msgs/Header header
geometry_msgs/Pose origin        # The outer corner of the first cell, with the table frame's axes.
geometry_msgs/Vector3 cell_size
uint32 layers                    # Along z.
uint32 rows                      # Along x.
uint32 columns                   # Along y.
int32[] ids                      # ids[(layer * rows + row) * columns + column]; 0 is empty.

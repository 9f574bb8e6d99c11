# An upright box about an everyday object that the detector found, in the table frame.

int32 id
string label                  # The detector's class.
float64 score
geometry_msgs/Point position  # The centre.
geometry_msgs/Vector3 size    # x is the longer side.
float64 yaw

# Its pixels in the camera's image, as COCO's plain run lengths: down the columns, zeros first.
uint32 mask_height
uint32 mask_width
uint32[] mask_counts

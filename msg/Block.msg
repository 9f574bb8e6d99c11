# A cube lying flat, in the table frame. Metres and radians.

int32 id                      # Stays with the block from one Scene to the next.
string label                  # Any text, and may repeat. "block" means nameless.
string[] aliases
float64 size                  # The length of an edge.
geometry_msgs/Point position  # The centre.
float64 yaw
float64 confidence            # 0 to 1.
bool inferred                 # Not seen itself: it holds up another, or is hidden where it last was.

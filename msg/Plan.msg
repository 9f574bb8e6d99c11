# The answer to one instruction. Anything but OK has no moves.

string OK=ok
string NOT_UNDERSTOOD=not_understood
string NOT_FOUND=not_found
string AMBIGUOUS=ambiguous
string INFEASIBLE=infeasible
string NO_SCENE=no_scene
string CANCELLED=cancelled
string BUSY=busy
string FAILED=failed
string BAD_INPUT=bad_input
string ANSWERED=answered

std_msgs/Header header    # When it was planned, and the output frame.
string status
string message            # What will happen, or what the person should do next.
string instruction
bool plan_only            # True if nothing is to act on it.
geometry_msgs/Pose table  # The table frame's pose in the output frame.
PlannedMove[] moves
SceneObject[] selected    # For "pick up the bottle": that object, even if it cannot be grasped.

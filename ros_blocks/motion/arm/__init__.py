"""Joint trajectories for an arm that is known only by its URDF."""

import ctypes.util
import os

# MuJoCo chooses its renderer when it is first imported, and the simulator may want one later.
if ctypes.util.find_library("EGL"):
    os.environ.setdefault("MUJOCO_GL", "egl")

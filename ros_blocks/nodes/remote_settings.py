"""The settings of a node that is running, by its parameters."""

from __future__ import annotations

from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

from ros_blocks.io.settings import PARAMETERS, Settings

_NAMES = [one.name for one in PARAMETERS]


def settings_request() -> GetParameters.Request:
    return GetParameters.Request(names=[*_NAMES, "use_sim_time"])


def settings_in(response: Any) -> tuple[Settings, bool]:
    """Also whether it follows /clock. A node of another release may answer with nothing."""
    if not response.values:
        return Settings(), False
    *given, simulated = map(parameter_value_to_python, response.values)
    return Settings().changed(dict(zip(_NAMES, given, strict=True))), simulated

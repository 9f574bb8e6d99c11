"""Pick and place poses from a depth camera's cloud and a plain English instruction."""

from importlib import import_module
from pkgutil import extend_path
from typing import Any

from ros_blocks._moved import MOVED

# A checkout on sys.path must still find the messages that were generated at install time.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"

_HOME_OF = {
    "Block": "world.scene",
    "Client": "nodes.client",
    "Cloud": "world.cloud",
    "Conversation": "pipeline.conversation",
    "Condition": "world.goal",
    "Goal": "world.goal",
    "InputError": "world.errors",
    "Move": "world.plan",
    "Perception": "perception.pipeline",
    "PerceptionError": "world.errors",
    "Plan": "world.plan",
    "Planner": "pipeline.planner",
    "Scene": "world.scene",
    "Settings": "io.settings",
    "Slot": "world.goal",
    "Status": "world.plan",
    "Structure": "world.goal",
    "achieve": "pipeline.achieving",
    "draw": "viz.picture",
    "load_settings": "io.config",
    "read_cloud": "io.clouds",
    "read_goal": "io.goals",
    "read_scene": "io.scenes",
}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a controller that only wants our messages loads no more.
    if name in MOVED:
        return import_module(f"{__name__}.{name}")
    if name not in _HOME_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)

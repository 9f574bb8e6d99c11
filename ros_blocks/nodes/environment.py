"""Environment variables without which DDS drops most camera clouds.

The launch file imports this under the system's Python, so it uses the standard library only.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

# Without these, glibc maps fresh memory for every cloud, and pays a fault for each page of it.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": "33554432", "MALLOC_TRIM_THRESHOLD_": "268435456"}
# Fast DDS 3 renamed the variable, and warns if it finds the old one.
_OLD_VARIABLE, _VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
_BEFORE_FAST_DDS_3 = ("humble", "iron", "jazzy")
_PEERS = "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"
PARENT = "ROS_BLOCKS_PARENT"
"""The id of the process that has started a node. The node ends when that does."""


def tuning(environment: Mapping[str, str]) -> dict[str, str]:
    """What to add to `environment`. Where the user has chosen for themselves, nothing."""
    added: dict[str, str] = {}
    if not any(name in environment for name in (*_ALLOCATOR, "GLIBC_TUNABLES")):
        added |= _ALLOCATOR
    has_own = any(
        environment.get(name) for name in (_OLD_VARIABLE, _VARIABLE, "FASTDDS_BUILTIN_TRANSPORTS")
    )
    has_own |= any(Path(f"DEFAULT_FAST{name}_PROFILES.xml").exists() for name in ("RTPS", "DDS"))
    if is_fast_dds(environment) and not has_own:
        old = environment.get("ROS_DISTRO") in _BEFORE_FAST_DDS_3
        added[_OLD_VARIABLE if old else _VARIABLE] = str(profile_for(environment))
    return added


def tuning_for(node: str, policy: object, environment: Mapping[str, str]) -> dict[str, str]:
    """As `tuning`, for one of our nodes. Of the planner's policies, only NS-IF's reads clouds."""
    added = tuning(environment)
    if node == "arm" or (node == "planner" and policy != "nsif"):
        here, chosen = Path(__file__), {**environment, **added}
        for name in _OLD_VARIABLE, _VARIABLE:
            # `ros-blocks env` may have exported one of ours.
            if Path(chosen.get(name, "")).parent == here.parent:
                added[name] = str(here.with_name("fastdds_no_clouds.xml"))
    return added


def is_fast_dds(environment: Mapping[str, str]) -> bool:
    """Cyclone DDS and Zenoh read no profile of ours."""
    return "fastrtps" in (environment.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp")


def local_only(environment: Mapping[str, str]) -> dict[str, str]:
    """What to set in `environment` so that DDS stays on this machine."""
    emptied = [name for name in _PEERS if name in environment]
    changes = dict.fromkeys(emptied, "") | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    # `ros-blocks env` may have exported the profile that reaches the network.
    ours = [n for n in (_OLD_VARIABLE, _VARIABLE) if environment.get(n) == str(profile_for({}))]
    changes |= dict.fromkeys(ours, str(profile_for(changes)))
    return changes | (
        {"ROS_LOCALHOST_ONLY": "1"} if environment.get("ROS_DISTRO") == "humble" else {}
    )


def keep_to_this_machine() -> None:
    """Also takes a domain of its own, so that no real arm hears a demo or a benchmark."""
    domains = (str(1 + (os.getpid() + step) % 100) for step in range(2))
    domain = next(one for one in domains if one != os.environ.get("ROS_DOMAIN_ID"))
    os.environ.update(local_only(os.environ), ROS_DOMAIN_ID=domain)
    # Zenoh heeds none of that, and needs a router. Every release also has Fast DDS.
    if not is_fast_dds(os.environ):
        os.environ["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"


def profile_for(environment: Mapping[str, str]) -> Path:
    """A profile's own UDP transport would reach past a user's choice of this host only."""
    local = environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper() in ("LOCALHOST", "OFF")
    # Peers on other hosts are reached whatever the range is, unless it is Humble's older switch.
    has_peers = any(map(environment.get, _PEERS))
    local = (local and not has_peers) or environment.get("ROS_LOCALHOST_ONLY") == "1"
    return Path(__file__).with_name("fastdds_localhost.xml" if local else "fastdds.xml")

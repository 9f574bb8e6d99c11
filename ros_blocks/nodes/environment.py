"""Environment variables without which DDS drops most camera clouds.

The launch file imports this under the system's Python, so it uses the standard library only.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

# Without these, glibc maps fresh memory for every cloud, and pays a fault for each page of it.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": "33554432", "MALLOC_TRIM_THRESHOLD_": "268435456"}
# Fast DDS 3 renamed the variable, and warns if it finds the old one.
_OLD_VARIABLE, _VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
_BEFORE_FAST_DDS_3 = ("humble", "iron", "jazzy")


def tuning(environment: Mapping[str, str]) -> dict[str, str]:
    """What to add to `environment`. Where the user has chosen for themselves, nothing."""
    added: dict[str, str] = {}
    if not any(name in environment for name in (*_ALLOCATOR, "GLIBC_TUNABLES")):
        added |= _ALLOCATOR
    has_own = any(
        environment.get(name) for name in (_OLD_VARIABLE, _VARIABLE, "FASTDDS_BUILTIN_TRANSPORTS")
    )
    if not has_own and not any(
        Path(f"DEFAULT_FAST{name}_PROFILES.xml").exists() for name in ("RTPS", "DDS")
    ):
        old = environment.get("ROS_DISTRO") in _BEFORE_FAST_DDS_3
        added[_OLD_VARIABLE if old else _VARIABLE] = str(profile_for(environment))
    return added


def profile_for(environment: Mapping[str, str]) -> Path:
    """A profile's own UDP transport would reach past a user's choice of this host only."""
    local = environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper() in ("LOCALHOST", "OFF")
    local = local or environment.get("ROS_LOCALHOST_ONLY") == "1"
    return Path(__file__).with_name("fastdds_localhost.xml" if local else "fastdds.xml")

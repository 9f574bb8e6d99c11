from pathlib import Path

from ros_blocks.nodes.environment import tuning


def test_dds_tuning_keeps_to_the_users_choices():
    assert tuning({"FASTRTPS_DEFAULT_PROFILES_FILE": "own", "MALLOC_TRIM_THRESHOLD_": "1"}) == {}
    assert "FASTRTPS_DEFAULT_PROFILES_FILE" in tuning({"ROS_DISTRO": "jazzy"})
    for scope, local in ("LOCALHOST", True), ("SUBNET", False):
        added = tuning({"ROS_AUTOMATIC_DISCOVERY_RANGE": scope})
        assert ("127.0.0.1" in Path(added["FASTDDS_DEFAULT_PROFILES_FILE"]).read_text()) == local


def test_the_profile_leaves_static_peers_and_other_middleware_alone():
    peers = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": "robot.invalid"}
    assert "WhiteList" not in Path(tuning(peers)["FASTDDS_DEFAULT_PROFILES_FILE"]).read_text()
    for name in "rmw_cyclonedds_cpp", "rmw_zenoh_cpp":
        assert not any("FAST" in added for added in tuning({"RMW_IMPLEMENTATION": name}))

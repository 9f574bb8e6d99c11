from pathlib import Path

from ros_blocks.nodes.environment import tuning, tuning_for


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


def test_only_nodes_that_read_clouds_listen_by_shared_memory():
    variable = "FASTDDS_DEFAULT_PROFILES_FILE"
    for environment in {}, tuning({}):
        for node, policy, reads_clouds in (
            ("planner", "default", False),
            ("arm", "nsif", False),
            ("planner", "nsif", True),
            ("perception", "default", True),
        ):
            profile = (environment | tuning_for(node, policy, environment))[variable]
            assert (profile == tuning({})[variable]) == reads_clouds
    assert variable not in tuning_for("planner", "default", {variable: "own.xml"})

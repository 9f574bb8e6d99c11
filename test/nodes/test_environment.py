from pathlib import Path
from xml.etree import ElementTree

from ros_blocks.nodes.environment import profile_for, tuning, tuning_for
from ros_blocks.nodes.processes import RESPAWN_DELAY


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


def test_a_killed_reader_of_clouds_is_given_up_before_it_is_respawned():
    for scope in "LOCALHOST", "SUBNET":
        profile = ElementTree.parse(profile_for({"ROS_AUTOMATIC_DISCOVERY_RANGE": scope}))
        seconds, nanoseconds = (int(part.text) for part in profile.find(".//{*}leaseDuration"))
        assert seconds + nanoseconds / 1e9 < RESPAWN_DELAY

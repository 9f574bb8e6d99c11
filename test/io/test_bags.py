import json
import math

import pytest
import zstandard
from mcap.reader import make_reader
from recordings import text_message, transform_message, write_bag
from rosbags import rosbag1
from rosbags.highlevel import AnyReader
from tables import CAMERA, SIZE, TABLE, capture

from ros_blocks.io.bags.bag import Bag, typestore
from ros_blocks.io.bags.writer import points_message

SAID = "/ros_blocks/instruction"


def cloud_at(seconds, topic="/camera/points"):
    return seconds, topic, points_message(capture(TABLE.blocks, stamp=seconds))


def said_at(seconds, text="Put red on blue."):
    return seconds, SAID, text_message(text)


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
def test_replay_answers_each_instruction_in_bag_time(tmp_path, command, storage):
    messages = [
        said_at(1),
        cloud_at(2),
        said_at(2.1),
        said_at(2.2, "Put pink on blue."),
        said_at(9),
    ]
    bag = write_bag(tmp_path / "bag", messages, storage)
    result = command("replay", bag, "--json", "--block-size", SIZE)
    assert result.status == 0
    assert [plan["status"] for plan in result.lines] == ["no_scene", "ok", "not_found", "no_scene"]
    assert "stale" in result.lines[-1]["message"]
    assert command("replay", bag, "--json", "--block-size", SIZE).out == result.out


def test_a_cloud_waits_for_a_transform_that_was_recorded_after_it(tmp_path, command):
    tf = [(t + 0.1, "/tf", transform_message("base", "camera", CAMERA.pose, t)) for t in (0.9, 1.1)]
    bag = write_bag(tmp_path / "bag", [tf[0], cloud_at(1.0), said_at(1.1), tf[1]])
    (plan,) = command("replay", bag, "--json", "--target-frame", "base").lines
    assert plan["frame_id"] == "base"
    assert math.dist(plan["moves"][0]["pick_pose"]["position"], TABLE.blocks[0].position) < 0.003
    (plan,) = command("replay", bag, "--json", "--target-frame", "map").lines
    assert plan["status"] == "no_scene"
    assert '"map"' in plan["message"]


def test_perceive_gives_a_scene_for_every_cloud(tmp_path, command):
    bag = write_bag(tmp_path / "bag", [cloud_at(t) for t in (1.0, 1.1, 1.2)])
    scenes = command("perceive", bag, "--json").lines
    assert [scene["stamp"] for scene in scenes] == pytest.approx([1.0, 1.1, 1.2])
    assert len({tuple((b["id"], b["label"]) for b in scene["blocks"]) for scene in scenes}) == 1


def test_two_cameras_need_a_choice(tmp_path, command):
    bag = write_bag(tmp_path / "bag", [cloud_at(1, "/left/points"), cloud_at(1, "/right/points")])
    result = command("perceive", bag)
    assert result.status == 2
    assert "--points" in result.err
    assert command("perceive", bag, "--points", "/left/points").status == 0


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
def test_a_bag_that_is_cut_off_is_bad_input(tmp_path, command, storage):
    bag = write_bag(tmp_path / "bag", [cloud_at(1), said_at(1.1)], storage)
    (file,) = (path for path in bag.iterdir() if path.suffix != ".yaml")
    file.write_bytes(file.read_bytes()[:50_000])
    result = command("replay", bag)
    assert result.status == 2
    assert str(bag) in result.err


@pytest.mark.parametrize("kind", ["sqlite3", "mcap", "zstd", "ros1", "empty last part"])
def test_a_recording_cut_off_by_a_power_loss_is_read_up_to_the_damage(tmp_path, command, kind):
    clouds = [cloud_at(t) for t in (1.0, 1.1, 1.2, 1.3)]
    if kind == "ros1":
        file, store, name = tmp_path / "one.bag", typestore("ros1"), clouds[0][2].__msgtype__
        with rosbag1.Writer(file) as writer:
            link = writer.add_connection("/points", name, typestore=store)
            for seconds, _, message in clouds:
                message.header.seq = 0
                writer.write(link, round(seconds * 1e9), store.serialize_ros1(message, name))
    else:
        bag = write_bag(tmp_path / "bag", clouds, "sqlite3" if kind == "sqlite3" else "mcap")
        (bag / "metadata.yaml").unlink()
        (file,) = bag.iterdir()
    data = zstandard.compress(file.read_bytes()) if kind == "zstd" else file.read_bytes()
    if kind == "empty last part":
        file = file.with_name("zz_9.mcap")
        file.touch()
    else:
        file.write_bytes(data[: len(data) * 2 // 3])
    result = command("perceive", file.parent if kind == "empty last part" else file, "--json")
    assert len(result.lines) == (4 if kind == "empty last part" else 2), result.err
    assert "cut off" in result.err


def test_replay_adds_instructions_and_writes_a_new_bag_that_others_can_read(tmp_path, command):
    bag, out = write_bag(tmp_path / "bag", [cloud_at(5.0), cloud_at(5.5)]), tmp_path / "out.mcap"
    assert "--at" in command("replay", bag, "--out", out).err
    assert [path.name for path in tmp_path.iterdir()] == ["bag"]
    added = "--at", 0.6, "Put green on it.", "--at", 0.1, "Turn red 10 degrees clockwise."
    added += "--at", 0.7, "Where is the blue block?"
    first, second, third = command("replay", bag, "--json", "--out", out, *added).lines
    assert (first["time"], second["time"]) == pytest.approx((5.1, 5.6))
    assert second["message"] == "green onto red"
    with AnyReader([out]) as reader:
        read = [
            (link.topic, reader.deserialize(data, link.msgtype))
            for link, _, data in reader.messages()
        ]
    plans = [message.message for topic, message in read if topic == "/ros_blocks/plan"]
    assert plans == [first["message"], second["message"], third["message"]]
    (answer,) = (json.loads(m.data) for k, m in read if k.endswith("json") and "about" in m.data)
    assert answer["about"] == third["about"] != []
    assert [len(m.blocks) for topic, m in read if topic == "/ros_blocks/scene"] == [3, 3]
    with out.open("rb") as file:
        assert make_reader(file).get_summary().statistics.message_count == len(read)
    written = out.read_bytes()
    assert "exists" in command("replay", bag, "--out", out, *added).err
    assert out.read_bytes() == written


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
@pytest.mark.parametrize(("name", "count"), [("talker", 20), ("convert_a", 150)])
def test_no_message_of_rosbag2s_own_bags_is_lost(data, storage, name, count):
    with Bag(data / "bags" / "rosbag2" / f"{storage}_{name}") as bag:
        assert sum(1 for _ in bag.records(bag.topics)) == count


def test_bags_without_cubes_are_read_or_refused_with_the_cause(data, command):
    bags = [file.parent for file in (data / "bags").rglob("metadata.yaml")]
    assert len(bags) > 8
    with Bag(data / "bags" / "rosbag2" / "mcap_wbag") as split:
        times = [record.time for record in split.records(split.topics)]
    assert times == sorted(times)
    assert len(times) > 6000
    for bag in bags:
        result = command("perceive", bag)
        assert result.status == 2
        assert "no PointCloud2" in result.err
    for scene in command("perceive", data / "bags" / "ros1" / "watercan.bag", "--json").lines:
        assert scene["blocks"] == []
    with Bag(data / "bags" / "lidar" / "test.mcap") as bag:
        first = next(bag.records(bag.named("sensor_msgs/msg/PointCloud2")))
        assert bag.decode(first).width > 0

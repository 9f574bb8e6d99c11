"""Everyday objects: from a detector's output to a Scene, and from that to a Plan."""

import json
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from live import cloud_message, user_of
from sensor_msgs.msg import PointCloud2
from tables import CAMERA, SIZE, TABLE, capture

from ros_blocks import Cloud, InputError, Perception, Planner, Scene, Settings
from ros_blocks.inference.detector import Detection, Detector
from ros_blocks.motion.waypoints import route_of
from ros_blocks.perception.objects import ObjectWatch, with_objects
from ros_blocks.perception.table.camera import image_cloud
from ros_blocks.sim.camera import Solid
from ros_blocks.world.objects import Mask, SceneObject
from ros_blocks.world.pose import Pose

MUG = Solid((0.14, -0.14, 0.045), (0.075, 0.075, 0.09), (0, 200, 200), shape="cylinder")
CUP = SceneObject(101, "cup", (0.15, -0.15, 0.045), (0.11, 0.08, 0.09))
BOTTLE = SceneObject(
    102, "bottle", (0.15, 0.2, 0.1), (0.07, 0.05, 0.2), 0.4, 0.9, Mask(2, 2, (1, 3))
)
KITCHEN = replace(TABLE, objects=(CUP, BOTTLE))


def boxes_in(image):
    """What a perfect detector would give: the mug's box, and the table's."""
    left, top, width, height = cv2.boundingRect(
        np.uint8(image[..., 1] > image[..., 0] + 100.0)
        & np.uint8(image[..., 2] > image[..., 0] + 100.0)
    )
    box = np.zeros(image.shape[:2], bool)
    box[top : top + height, left : left + width] = True
    return [Detection("dining table", 0.99, box | True), Detection("cup", 0.9, box)]


@pytest.mark.parametrize("ordered", [True, False])
def test_a_box_becomes_a_mask_and_an_extent_until_the_object_goes(ordered):
    cloud = capture(TABLE.blocks, MUG)
    if not ordered:
        cloud = Cloud(cloud.points.reshape(-1, 3), cloud.colours.reshape(-1, 3))
    perception, watch = Perception(Settings(block_size=SIZE)), ObjectWatch(boxes_in)
    scene = perception.perceive(cloud)
    watch.look(scene, cloud, Pose())
    (cup,) = with_objects(scene, watch.found).objects
    assert cup.label == "cup"
    assert cup.size == pytest.approx(MUG.size, abs=0.008)
    assert math.dist((CAMERA.pose @ scene.table).apply(cup.position), MUG.position) < 0.005
    assert (image_cloud(cloud).colours[cup.mask.pixels()][:, 0] < 60).mean() > 0.95
    assert not with_objects(
        perception.perceive(capture(TABLE.blocks, stamp=1)), watch.found
    ).objects


def test_objects_survive_json():
    assert Scene.from_json(json.loads(json.dumps(KITCHEN.to_json()))) == KITCHEN


def test_a_block_goes_beside_an_object_that_answers_to_a_synonym(planner):
    (move,) = planner.plan(KITCHEN, "Put the red block to the left of the mug.").moves
    assert move.to == pytest.approx((0.15, -0.088, 0.02), abs=0.001)
    (move,) = planner.plan(KITCHEN, "Put red 2 cm in front of the mug.").moves
    assert move.to == pytest.approx((0.055, -0.15, 0.02))


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Put red on the mug.", "infeasible"),
        ("Put the mug behind blue.", "infeasible"),
        ("Pick up the banana.", "not_found"),
    ],
)
def test_other_uses_of_an_object_are_refused(planner, text, status):
    assert planner.plan(KITCHEN, text).status == status


def test_a_pick_gives_the_mask_and_a_pose_if_the_gripper_fits():
    planner = Planner(Settings(device="cpu", gripper_opening=0.06))
    plan = planner.plan(KITCHEN, "Pick up the bottle.")
    assert plan.to_json()["selected"]["mask"] == {"size": [2, 2], "counts": [1, 3]}
    _, grasp, lift = route_of(plan.moves[0], plan.table, (0, 0, 0))
    assert grasp.pose.position == pytest.approx((0.15, 0.2, 0.175))
    assert grasp.pose.rotation.apply([1, 0, 0])[:2] == pytest.approx((math.cos(0.4), math.sin(0.4)))
    assert lift.gripper_closed
    refused = planner.plan(KITCHEN, "Pick up the mug.")
    assert (refused.status, refused.selected, refused.moves) == ("infeasible", CUP, ())


def tiny_model(folder, kind):
    """An untrained DETR whose every query calls the middle of the image a cup."""
    import torch
    import transformers

    stages = {"hidden_sizes": [16] * 4, "depths": [1] * 4, "out_indices": [1, 2, 3, 4]}
    config = transformers.DetrConfig(
        backbone_config=transformers.ResNetConfig(embedding_size=8, **stages),
        encoder_layers=1,
        decoder_layers=1,
        d_model=128,
        num_queries=1,
        id2label={0: "cup"},
    )
    model = getattr(transformers, kind)(config)
    detr = getattr(model, "detr", model)
    with torch.no_grad():
        detr.class_labels_classifier.bias[:] = torch.tensor([30, 0])
        detr.bbox_predictor.layers[-1].weight.zero_()
        detr.bbox_predictor.layers[-1].bias[:] = torch.tensor([0.5, 0.45, 0.12, 0.2]).logit()
        if detr is not model:
            list(model.mask_head.parameters())[-1].fill_(30)
    model.save_pretrained(folder)
    size = {"shortest_edge": 96, "longest_edge": 128}
    (folder / "preprocessor_config.json").write_text(
        json.dumps({"image_processor_type": "DetrImageProcessor", "size": size})
    )
    return str(folder)


@pytest.mark.parametrize(
    ("kind", "share"), [("DetrForObjectDetection", 0.024), ("DetrForSegmentation", 1)]
)
def test_a_folder_with_either_kind_of_model_loads(tmp_path, kind, share):
    detector = Detector(Settings(detector=tiny_model(tmp_path, kind), device="cpu"))
    (found,) = detector(np.zeros((480, 640, 3), np.uint8))
    assert (found.label, found.pixels.mean()) == ("cup", pytest.approx(share, abs=0.002))


def test_a_model_of_another_kind_is_refused():
    with pytest.raises(InputError, match="no detection or instance-segmentation model"):
        Detector(Settings(detector="sentence-transformers/all-MiniLM-L6-v2"))


def test_the_detector_node_adds_objects_to_the_live_scene(ros, tmp_path):
    folder = tiny_model(tmp_path, "DetrForObjectDetection")
    cloud = capture(TABLE.blocks[::2], replace(MUG, position=(0, 0, 0.045)))
    with user_of("--detector", folder, "--block-size", SIZE) as user:
        user.stream(user.node.create_publisher(PointCloud2, "points", 2), cloud_message(cloud))
        user.until(lambda: user.heard["scene"] and user.heard["scene"][-1].objects, 150)
        user.planner_ready()
        user.fresh_scene()
        plan = user.say("Pick up the mug.")
        assert sum(plan.selected[0].mask_counts) == 640 * 480
        assert [point.name for point in user.heard["move"][-1].waypoints][-1] == "lift"
        user.stream(
            user.node.create_publisher(PointCloud2, "points", 2),
            cloud_message(capture(TABLE.blocks[::2])),
        )
        user.until(lambda: user.heard["outcome"])
        assert user.heard["outcome"][0].status == "ok"

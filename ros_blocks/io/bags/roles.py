"""Which of a bag's topics are the camera, TF and the instructions."""

from __future__ import annotations

import re
from contextlib import suppress

from ros_blocks.io.bags.bag import Bag
from ros_blocks.io.images import info_topic_of, plain_topic
from ros_blocks.io.settings import Settings
from ros_blocks.world.errors import InputError

POINTS, INFO = "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/CameraInfo"
IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
TEXT, TF = "std_msgs/msg/String", "tf2_msgs/msg/TFMessage"
_NO_SPEECH = re.compile(r"description|heartbeat|scene_problem|/option/")


def find_roles(bag: Bag, settings: Settings) -> dict[str, str]:
    """For each topic that we read: the name of its setting, or color_info, instruction or tf."""
    roles = dict.fromkeys(bag.named(TF), "tf") | dict.fromkeys(_spoken(bag), "instruction")
    camera = _camera_topics(bag, settings)
    # One CameraInfo may serve both images, and is then the depth's.
    return roles | {topic: role for role, topic in reversed(camera.items())}


def _spoken(bag: Bag) -> list[str]:
    """Those named instruction, or else the only String topic that could be a person's words."""
    texts = bag.named(TEXT)
    if named := [name for name in texts if name.rpartition("/")[2] == "instruction"]:
        return named
    texts = [name for name in texts if not _NO_SPEECH.search(name)]
    with suppress(InputError):
        if len(texts) == 1 and (first := bag.first(texts[0])):
            return [] if bag.decode(first).data.lstrip().startswith(("<", "{", "[")) else texts
    return []


def _camera_topics(bag: Bag, settings: Settings) -> dict[str, str]:
    # `record -a` also lists topics on which nothing was ever sent.
    clouds, images = (
        [name for kind in kinds for name in bag.named(kind) if bag.first(name)]
        for kinds in ((POINTS,), (IMAGE, COMPRESSED))
    )
    if clouds and not (settings.depth_image and _matching(images, settings.depth_image)):
        given = "" if settings.points == Settings.points else settings.points
        usual = clouds if given else _matching(clouds, "points") or clouds
        return {"points": _choose(bag, usual, given, "points")}
    depths = [name for name in images if _kind_of(name) == "depth"]
    if not (depths or settings.depth_image):
        raise InputError(
            f"{bag.path} has no PointCloud2 and no depth Image with a message; {bag.listing()}"
        )
    aligned = [name for name in depths if re.search("aligned|registered|to_rgb", name)]
    depths = images if settings.depth_image else _best(aligned or depths)
    depth = _choose(bag, depths, settings.depth_image, "depth_image")
    infos = bag.named(INFO)
    topics = {"depth_image": depth}
    colours = [name for name in images if name != depth]
    if not settings.color_image:
        colours = [k for k in colours if _kind_of(k) in ("colo", "rgb")]
        colours = _best(colours, like=depth)
    if colours or settings.color_image:
        topics["color_image"] = _choose(bag, colours, settings.color_image, "color_image")
    own, colour = (_beside(infos, topics.get(k, "")) for k in ("depth_image", "color_image"))
    # Depth that is registered goes by the colour's CameraInfo just as well.
    infos = infos if settings.camera_info else own or colour or infos
    topics["camera_info"] = _choose(bag, infos, settings.camera_info, "camera_info")
    return topics | ({"color_info": colour[0]} if colour else {})


def _kind_of(topic: str) -> str:
    """The last word counts, as in /depth_camera/color/image_raw."""
    kinds = re.findall("depth|(?<!to_)(?:colo|rgb)|infra|/ir/|confid", plain_topic(topic).lower())
    # A colour image cannot go by compressedDepth, though image_transport offers that too.
    is_void = topic.endswith("compressedDepth") and kinds[-1:] != ["depth"]
    return "" if is_void else next(reversed(kinds), "")


def _best(images: list[str], like: str | None = None) -> list[str]:
    """Each image once, raw rather than compressed, and rectified only if `like` is."""
    images = [k for k in images if k == plain_topic(k) or plain_topic(k) not in images]
    images = [k for k in images if f"{k}Depth" not in images]
    alike = [k for k in images if like is not None and ("rect" in k) == ("rect" in like)]
    return alike or images


def _beside(infos: list[str], image: str) -> list[str]:
    # The RealSense Viewer has STREAM/image/data and STREAM/info/camera_info.
    names = info_topic_of(image), image.replace("/image/data", "/info/camera_info")
    return [name for name in infos if image and name in names]


def _matching(topics: list[str], name: str) -> list[str]:
    """A relative name matches under any namespace."""
    return [topic for topic in topics if f"/{topic}".endswith(f"/{name.lstrip('/')}")]


def _choose(bag: Bag, topics: list[str], given: str, setting: str) -> str:
    fitting = [given] if given in topics else _matching(topics, given) if given else topics
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        flag = setting.replace("_", "-")
        raise InputError(f"{bag.path} has {' and '.join(fitting)}; choose one with --{flag}")
    raise InputError(
        f"{bag.path} has no topic for {setting} {given}".rstrip() + f"; {bag.listing()}"
    )

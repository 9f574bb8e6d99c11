"""From a stream of clouds to Scenes: table, blocks, identity, tracking."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ros_blocks.io.settings import Settings
from ros_blocks.perception.appearance.colour import colours_of, is_masked, table_colour
from ros_blocks.perception.appearance.colour_names import Rgb, names_of
from ros_blocks.perception.appearance.identity import identify
from ros_blocks.perception.appearance.tags import TagReader
from ros_blocks.perception.fitting import tops
from ros_blocks.perception.fitting.explanation import blocks_in, find_blocks
from ros_blocks.perception.fitting.obstacles import boxes_of, obstacle_map
from ros_blocks.perception.fitting.piles import Heights
from ros_blocks.perception.fitting.scoring import is_exemplary
from ros_blocks.perception.fitting.sizing import Sizes, estimate_sizes
from ros_blocks.perception.fitting.solids import Solid, rows_of
from ros_blocks.perception.objects import ObjectWatch, with_objects
from ros_blocks.perception.table.estimate import TableEstimate, table_estimates
from ros_blocks.perception.table.height_image import HeightImage
from ros_blocks.perception.table.plausibility import FARTHEST, check_axes, wrong_scale
from ros_blocks.perception.table.zones import watched_bounds, with_supply
from ros_blocks.perception.tracking.change_detector import ChangeDetector
from ros_blocks.perception.tracking.stillness import Stillness
from ros_blocks.perception.tracking.tracker import Sighting, Track, Tracker
from ros_blocks.world.body import Box, are_inside
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.errors import PerceptionError
from ros_blocks.world.pose import Pose, vector
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.shapes import Shape

# In metres: the least distance at which a table is in a camera's view.
_NEAREST = 0.12


@dataclass(frozen=True)
class _Search:
    time: float
    scene: Scene
    estimate: TableEstimate
    detector: ChangeDetector


class Perception:
    """Keeps the table and the blocks' ids from one cloud to the next, so use one per camera."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._watched = replace(self.settings, workspace=watched_bounds(self.settings))
        self._sizes = Sizes(self.settings.known_sizes)
        self._others = self.settings.known_shapes
        self._changed = False
        self._estimate: TableEstimate | None = None
        self._last_search: _Search | None = None
        self._frame_id = ""
        self._tags = TagReader(self.settings.catalogue)
        self._tracker = Tracker()
        self._stillness = Stillness(self.settings.still_time)
        self._expected: deque[tuple[Pose, Pose]] = deque(maxlen=8)
        self._objects = None
        if self.settings.detector:
            # Imported late, so that without a detector perception needs no torch.
            from ros_blocks.inference.detector import Detector

            self._objects = ObjectWatch(Detector(self.settings))

    def perceive(self, cloud: Cloud, pose: Pose | None = None, body: Sequence[Box] = ()) -> Scene:
        """`pose` is the cloud's frame in `target_frame`, if that is set and is another frame.
        What is within the boxes of `body` is the robot's own, and so is no block and no obstacle.

        Raises PerceptionError if the cloud gives no Scene. The next cloud may do so again.
        """
        scene = with_supply(self._blocks_in(cloud, pose, body), self.settings)
        if self._objects is None:
            return scene
        if self._objects.is_due(scene):
            self._objects.look(scene, cloud, pose or Pose())
        return with_objects(scene, self._objects.found)

    def expect(self, pick: Pose, target: Pose) -> None:
        """The arm has made a move between these poses of its tool. Any thread may say so.

        If the block has left and is seen nowhere, it is at the target until that is seen empty.
        """
        self._expected.append((pick, target))

    def _blocks_in(self, cloud: Cloud, pose: Pose | None, body: Sequence[Box]) -> Scene:
        frame_id = self._output_frame(cloud, pose)
        pose = pose or Pose()
        now = self._stillness.tick(cloud.stamp)
        # Whatever has come to rest may be a cube of a new size, or on a surface that we passed
        # over.
        settled = self._changed and self._stillness.still
        estimate = self._estimate_of(
            cloud, pose, frame_id, doubted=settled and not self._tracker.present
        )
        last = self._last_search
        # While the Scene is still, a coarse look that shows no change stands in for a search.
        detector, steady = self._change_detector(cloud, pose, estimate), False
        if last and last.estimate is estimate:
            steady = detector.is_like(last.detector)
            due = now - last.time > self.settings.search_period - 1e-6
            if steady and last.scene.still and not due:
                return replace(last.scene, stamp=cloud.stamp)
        image = estimate.look(cloud, pose)
        if settled and not self.settings.known_sizes:
            self._sizes = estimate_sizes(image, self._sizes, self._others)
        shapes = *self._sizes.shapes, *self._others
        step = tops.step_for(image, shapes)
        points = tops.raised_points(image, step)
        if body:
            raised = np.nonzero(points[..., 3] > image.tolerance)
            own = are_inside(points[raised][:, :3], body, estimate.table.pose)
            points[raised[0][own], raised[1][own]] = np.nan
        solids = self._within_workspace(find_blocks(image, points, shapes), estimate)
        table = table_colour(image)
        while self._expected:
            grip, to_table = Pose(self.settings.tool_offset), estimate.table.pose.inverse()
            self._tracker.carry(*(to_table @ tool @ grip for tool in self._expected.popleft()))
        changed = self._tracker.update(self._sightings(image, solids, table), image, now, steady)
        tracks = self._tracker.present
        occupied = obstacle_map(
            image, points, step, rows_of([t.solid for t in tracks if not t.hidden])
        )
        # Where the depth is as it was, a block that comes, goes or turns is only noise.
        self._stillness.observe(changed, occupied, steady)
        self._changed = not self._stillness.still
        scene = Scene(
            blocks=tuple(self._blocks(tracks, table)),
            frame_id=frame_id,
            table=estimate.table.pose,
            workspace=estimate.table.extent,
            obstacles=boxes_of(occupied),
            outline=tuple((x, y) for x, y in estimate.table.outline.tolist()),
            stamp=cloud.stamp,
            still=self._stillness.still,
            camera=vector((estimate.table.pose.inverse() @ pose).apply(estimate.camera.eye)),
            estimated_sizes=() if self.settings.known_sizes else self._sizes.edges,
            sizes_unsure=self._sizes.is_unsure,
        )
        # A steady detector is not replaced, so that a slow creep adds up to a change.
        self._last_search = _Search(
            now, scene, estimate, last.detector if last and steady else detector
        )
        return scene

    def _change_detector(self, cloud: Cloud, pose: Pose, estimate: TableEstimate) -> ChangeDetector:
        in_table, others = estimate.table.pose.inverse() @ pose, [s.extent[2] for s in self._others]
        size = min([*self._sizes.edges, *others], default=tops.USUAL_SIZE)
        return ChangeDetector.of(cloud, in_table, estimate.table.extent, size, estimate.pixel)

    def _output_frame(self, cloud: Cloud, pose: Pose | None) -> str:
        target = self.settings.target_frame
        if pose is None and target and target.lstrip("/") != cloud.frame_id.lstrip("/"):
            raise PerceptionError(
                f'no TF transform is given from the cloud\'s frame "{cloud.frame_id}" to '
                f'target_frame "{target}"; leave target_frame empty to stay in the cloud\'s frame'
            )
        return target or cloud.frame_id

    def _estimate_of(self, cloud: Cloud, pose: Pose, frame_id: str, doubted: bool) -> TableEstimate:
        last = self._estimate if frame_id == self._frame_id else None
        if last is not None and not doubted and last.holds(cloud, pose):
            return last
        estimate, has_blocks = self._likeliest(cloud, pose, last)
        check_axes(estimate.table.pose, estimate.camera, pose, cloud.frame_id)
        if not has_blocks and self._is_too_large(cloud, estimate):
            raise wrong_scale(estimate.distance)
        if last is not None:
            table = estimate.table
            self._tracker.reframe(table.pose.inverse() @ last.table.pose, table.outline)
        self._estimate, self._frame_id = estimate, frame_id
        return estimate

    def _is_too_large(self, cloud: Cloud, estimate: TableEstimate) -> bool:
        """An empty table may be as far off as that, but then a tenth of it shows no blocks."""
        if not _NEAREST * 10 < estimate.distance < FARTHEST:
            return estimate.distance >= FARTHEST
        tenth = replace(cloud, points=cloud.points / 10)
        trial = Perception(replace(self.settings, workspace=(), supply=(), detector=""))
        with suppress(PerceptionError):
            return trial._likeliest(tenth, Pose(), None)[1]
        return False

    def _likeliest(
        self, cloud: Cloud, pose: Pose, last: TableEstimate | None
    ) -> tuple[TableEstimate, bool]:
        """The first surface, unless it has no blocks and a later one above it has; and if so."""
        first = None
        for estimate in table_estimates(cloud, pose, self._watched, last):
            first = first or estimate
            image = estimate.look(cloud, pose)
            # Sizes that were estimated on another surface say nothing of this one.
            to_table = estimate.table.pose.inverse()
            is_same = (
                last and np.abs(to_table.apply(last.table.corners)[:, 2]).max() < tops.USUAL_SIZE
            )
            sizes = self._sizes if is_same or self.settings.known_sizes else Sizes()
            if not self.settings.known_sizes:
                sizes = estimate_sizes(image, sizes, self._others)
            in_first = (
                None if estimate is first else first.table.pose.inverse() @ estimate.table.pose
            )
            if _shows_blocks(image, [*sizes.shapes, *self._others], in_first):
                self._sizes = sizes
                return estimate, True
        assert first is not None
        return first, False

    def _within_workspace(self, solids: list[Solid], estimate: TableEstimate) -> list[Solid]:
        bounds = np.reshape(self._watched.workspace, (-1, 2))
        if not len(bounds) or not solids:
            return solids
        centres = estimate.table.pose.apply([solid.position for solid in solids])[:, : len(bounds)]
        inside = np.all((centres >= bounds[:, 0]) & (centres <= bounds[:, 1]), axis=1)
        return [solid for solid, kept in zip(solids, inside, strict=True) if kept]

    def _sightings(
        self, image: HeightImage, solids: list[Solid], table: Rgb | None
    ) -> list[Sighting]:
        rows = rows_of(solids)
        sightings = map(
            Sighting, solids, colours_of(image, rows, table), self._tags.read(image, rows)
        )
        return [one for one in sightings if not is_masked(image, one.solid, one.colour, table)]

    def _blocks(self, tracks: list[Track], table: Rgb | None) -> Iterator[Block]:
        shaded = [not track.is_lit for track in tracks if track.colour]
        names = iter(names_of([track.colour for track in tracks if track.colour], shaded, table))
        for track in tracks:
            solid, (colour, *maybe) = track.solid, next(names) if track.colour else ("",)
            label, aliases = identify(
                solid.size, track.colour, colour, track.tag, self.settings.catalogue
            )
            is_unseen = track.hidden or solid.fit is None
            yield Block(
                track.id,
                label,
                solid.size,
                (solid.x, solid.y, solid.floor + solid.lift + solid.size / 2),
                solid.yaw,
                0.5 if is_unseen else solid.confidence,
                is_unseen,
                aliases,
                maybe=tuple(maybe) if label == colour else (),
            ).shaped(solid.shape)


def _shows_blocks(image: HeightImage, shapes: list[Shape], in_first: Pose | None) -> bool:
    """Blocks set aside beside an empty board, and lower than it, do not make that the table."""
    solids = blocks_in(image, shapes)
    if in_first is None:
        return bool(solids)
    raised = (solid for solid in solids if in_first.apply((solid.x, solid.y, 0))[2] > 0)
    return any(is_exemplary(image, solid, Heights.of(shapes, image)) for solid in raised)

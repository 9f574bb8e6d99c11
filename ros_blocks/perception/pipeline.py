"""From a stream of clouds to Scenes: table, cubes, identity, tracking."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ros_blocks.errors import PerceptionError
from ros_blocks.perception import tops
from ros_blocks.perception.colour_names import Light, Paint
from ros_blocks.perception.cubes import cubes_in, find_cubes
from ros_blocks.perception.glance import Glance
from ros_blocks.perception.identity import identify
from ros_blocks.perception.objects import ObjectWatch, with_objects
from ros_blocks.perception.obstacles import boxes_of, obstacle_map
from ros_blocks.perception.paint import is_masked, paint_of, table_paint
from ros_blocks.perception.piles import Cube, rows_of
from ros_blocks.perception.sight import Sight
from ros_blocks.perception.sizing import estimate_sizes
from ros_blocks.perception.stillness import Stillness
from ros_blocks.perception.survey import Survey, surveys
from ros_blocks.perception.tags import TagReader
from ros_blocks.perception.tracking import Sighting, Track, Tracker
from ros_blocks.perception.vetting import is_exemplary
from ros_blocks.settings import Settings
from ros_blocks.world.cloud import Cloud
from ros_blocks.world.pose import Pose
from ros_blocks.world.scene import Block, Scene

# Stands in for the cubes' size in choosing how finely to look for obstacles.
_USUAL_SIZE = 0.03


@dataclass(frozen=True)
class _Search:
    time: float
    scene: Scene
    survey: Survey
    glance: Glance


class Perception:
    """Keeps the table and the blocks' ids from one cloud to the next, so use one per camera."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._sizes = self.settings.known_sizes
        self._changed = False
        self._survey: Survey | None = None
        self._last_search: _Search | None = None
        self._frame_id = ""
        self._tags = TagReader(self.settings.catalogue)
        self._tracker = Tracker()
        self._stillness = Stillness(self.settings.still_time)
        self._objects = None
        if self.settings.detector:
            # Imported late, so that without a detector perception needs no torch.
            from ros_blocks.perception.detector import Detector

            self._objects = ObjectWatch(Detector(self.settings))

    def perceive(self, cloud: Cloud, pose: Pose | None = None) -> Scene:
        """`pose` is the cloud's frame in `target_frame`, if that is set and is another frame.

        Raises PerceptionError if the cloud gives no Scene. The next cloud may do so again.
        """
        scene = self._cubes_in(cloud, pose)
        if self._objects is None:
            return scene
        if self._objects.is_due(scene):
            self._objects.look(scene, cloud, pose or Pose())
        return with_objects(scene, self._objects.found)

    def _cubes_in(self, cloud: Cloud, pose: Pose | None) -> Scene:
        frame_id = self._output_frame(cloud, pose)
        pose = pose or Pose()
        now = self._stillness.tick(cloud.stamp)
        # Whatever has come to rest may be a cube of a new size, or on a surface that we passed
        # over.
        settled = self._changed and self._stillness.still
        survey = self._survey_of(
            cloud, pose, frame_id, doubted=settled and not self._tracker.present
        )
        last = self._last_search
        # While the Scene is still, a glance that shows no change stands in for a search.
        glance, steady = self._glance(cloud, pose, survey), False
        if last and last.survey is survey:
            steady = glance.is_like(last.glance)
            due = now - last.time > self.settings.search_period - 1e-6
            if steady and last.scene.still and not due:
                return replace(last.scene, stamp=cloud.stamp)
        sight = survey.look(cloud, pose)
        if settled and not self.settings.known_sizes:
            self._sizes = estimate_sizes(sight, self._sizes)
        step = tops.step_for(sight, min(self._sizes, default=_USUAL_SIZE))
        points = tops.raised_points(sight, step)
        cubes = self._within_workspace(find_cubes(sight, points, self._sizes), survey)
        table = table_paint(sight)
        changed = self._tracker.update(self._sightings(sight, cubes, table), sight, now, steady)
        tracks = self._tracker.present
        occupied = obstacle_map(
            sight, points, step, rows_of([t.cube for t in tracks if not t.hidden])
        )
        # Where the depth is as it was, a cube that comes, goes or turns is only noise.
        self._stillness.observe(changed, occupied, steady)
        self._changed = not self._stillness.still
        scene = Scene(
            blocks=self._blocks(tracks, table),
            frame_id=frame_id,
            table=survey.table.pose,
            workspace=survey.table.extent,
            obstacles=boxes_of(occupied),
            outline=tuple((x, y) for x, y in survey.table.outline.tolist()),
            stamp=cloud.stamp,
            still=self._stillness.still,
            estimated_sizes=() if self.settings.known_sizes else self._sizes,
        )
        # A steady glance is not replaced, so that a slow creep adds up to a change.
        self._last_search = _Search(now, scene, survey, last.glance if last and steady else glance)
        return scene

    def _glance(self, cloud: Cloud, pose: Pose, survey: Survey) -> Glance:
        in_table, size = survey.table.pose.inverse() @ pose, min(self._sizes, default=_USUAL_SIZE)
        return Glance.of(cloud, in_table, survey.table.extent, size, survey.pixel)

    def _output_frame(self, cloud: Cloud, pose: Pose | None) -> str:
        target = self.settings.target_frame
        if pose is None and target and target.lstrip("/") != cloud.frame_id.lstrip("/"):
            raise PerceptionError(
                f'no TF transform is given from the cloud\'s frame "{cloud.frame_id}" to '
                f'target_frame "{target}"; leave target_frame empty to stay in the cloud\'s frame'
            )
        return target or cloud.frame_id

    def _survey_of(self, cloud: Cloud, pose: Pose, frame_id: str, doubted: bool) -> Survey:
        last = self._survey if frame_id == self._frame_id else None
        if last is not None and not doubted and last.holds(cloud, pose):
            return last
        survey = self._likeliest(cloud, pose, last)
        if last is not None:
            self._tracker.reframe(survey.table.pose.inverse() @ last.table.pose)
        self._survey, self._frame_id = survey, frame_id
        return survey

    def _likeliest(self, cloud: Cloud, pose: Pose, last: Survey | None) -> Survey:
        """The first surface, unless it has no cubes and a later one above it has."""
        first = None
        for survey in surveys(cloud, pose, self.settings, last):
            first = first or survey
            sight = survey.look(cloud, pose)
            sizes = self.settings.known_sizes or estimate_sizes(sight, self._sizes)
            if _shows_cubes(
                sight,
                sizes,
                None if survey is first else first.table.pose.inverse() @ survey.table.pose,
            ):
                self._sizes = sizes
                return survey
        assert first is not None
        return first

    def _within_workspace(self, cubes: list[Cube], survey: Survey) -> list[Cube]:
        bounds = np.reshape(self.settings.workspace, (-1, 2))
        if not len(bounds) or not cubes:
            return cubes
        centres = survey.table.pose.apply([(c.x, c.y, c.top - c.size / 2) for c in cubes])[
            :, : len(bounds)
        ]
        inside = np.all((centres >= bounds[:, 0]) & (centres <= bounds[:, 1]), axis=1)
        return [cube for cube, kept in zip(cubes, inside, strict=True) if kept]

    def _sightings(self, sight: Sight, cubes: list[Cube], table: Paint | None) -> list[Sighting]:
        rows = rows_of(cubes)
        sightings = map(Sighting, cubes, paint_of(sight, rows, table), self._tags.read(sight, rows))
        return [one for one in sightings if not is_masked(sight, one.cube, one.paint, table)]

    def _blocks(self, tracks: list[Track], table: Paint | None) -> tuple[Block, ...]:
        light = Light.of(table, [track.paint for track in tracks if track.paint])
        blocks = []
        for track in tracks:
            cube = track.cube
            label, aliases = identify(
                cube.size, track.paint, track.tag, light, self.settings.catalogue
            )
            position = (cube.x, cube.y, cube.floor + cube.lift + cube.size / 2)
            block = Block(
                track.id, label, cube.size, position, cube.yaw, cube.confidence, aliases=aliases
            )
            unseen = track.hidden or cube.edges is None
            blocks.append(replace(block, inferred=True, confidence=0.5) if unseen else block)
        return tuple(blocks)


def _shows_cubes(sight: Sight, sizes: tuple[float, ...], in_first: Pose | None) -> bool:
    """Cubes set aside beside an empty board, and lower than it, do not make that the table."""
    cubes = cubes_in(sight, sizes)
    if in_first is None:
        return bool(cubes)
    return any(is_exemplary(cube) and in_first.apply((cube.x, cube.y, 0))[2] > 0 for cube in cubes)

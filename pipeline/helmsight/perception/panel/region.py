"""Where one instrument is, and whether it is still the same one."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from helmsight.core.arrays import Array, Box, Image
from helmsight.perception.panel.boxes import SAME_PLACE, moved_box, overlap
from helmsight.perception.panel.context import FrameContext
from helmsight.perception.panel.face_tracker import FaceTemplate, FaceTracker, HeldFace
from helmsight.perception.panel.matching import then
from helmsight.perception.panel.memory import GaugeMemory
from helmsight.perception.panel.motion import STAY, distinct, may_have_stayed, own_motion
from helmsight.perception.panel.recognition import is_same_face
from helmsight.perception.panel.view import PanelView


class RegionState(Enum):
    HELD = auto()
    """Its face is matched in this frame."""
    LOST = auto()
    """Its place is known, but its face is not matched there: covered, changed or not yet learnt."""
    AMBIGUOUS = auto()
    """It may be in several places, or in none."""


class Located(NamedTuple):
    face: HeldFace | None
    """Only while the region is held."""
    is_elsewhere: bool = False
    """Whether it has just turned out to be in another place than was thought."""


@dataclass(frozen=True)
class LastKnownPose:
    """The last frame in which the instrument was known to be itself, and where it was then."""

    view: PanelView
    box: Box
    to_image: Array | None
    is_fixed: bool = False
    """Whether the surroundings are known not to change."""


class RegionTracker:
    def __init__(
        self, box: Box, *, is_findable: bool, is_contested: Callable[[Box], bool] = lambda _: False
    ) -> None:
        """`is_contested` says whether an instrument that appears in a box may be another's."""
        self.box, self.state = box, RegionState.LOST
        self.is_findable = is_findable
        """Whether the panel's finder sees instruments of its kind."""
        self._is_contested = is_contested
        self._face: FaceTracker | None = None
        self.pose: LastKnownPose | None = None
        self._to_image: Array | None = None
        """From the template's pixels to where its face is, or would be if it were not lost."""

    @property
    def template(self) -> FaceTemplate | None:
        return self._face.template if self._face else None

    def recall(self, memory: GaugeMemory) -> None:
        """Go on from a frame that an earlier tracker saw."""
        self.box, self._face = memory.box, FaceTracker(memory.face) if memory.face else None
        self._note_pose(memory.view, is_fixed=memory.is_fixed)

    def update(self, frame: FrameContext, follows_on: Callable[[HeldFace], bool]) -> Located:
        """While its face is held and `follows_on`, the whole picture is seldom looked at."""
        face = self._face.follow(frame.image) if self._face else None
        unbroken = face is not None and follows_on(face) and self.state is not RegionState.AMBIGUOUS
        if face:
            self.box, self._to_image = face.box, face.to_image
        if unbroken and not frame.is_checkpoint:
            self.state = RegionState.HELD
            return Located(face)
        located = self._identify(frame, face, self.pose, unbroken) if self.pose else Located(face)
        if located is None:
            self.state = RegionState.AMBIGUOUS
            return Located(None)
        if located.face or self.pose is None:
            self._note_pose(frame.search.view)
        self.state = RegionState.HELD if located.face else RegionState.LOST
        return located

    def hold(self, template: FaceTemplate, image: Image, view: PanelView) -> None:
        """Take the face that is now in the box. The template may be of an earlier frame."""
        self._face = FaceTracker(template)
        self._face.follow(image, _shifted(template, self.box))
        self._note_pose(view)
        self.state = RegionState.HELD

    def shows_its_face(self, image: Image) -> bool:
        """By a close look at its place, whether or not the face is held there."""
        template, to_image = self.template, self._to_image
        return (
            template is not None
            and to_image is not None
            and is_same_face(template, image, to_image)
        )

    def is_face_in_sight(self, frame: FrameContext) -> bool:
        """Whether its face, or a twin's, is anywhere that an instrument is known to be."""
        template, view = self.template, frame.search.view
        if template is None or self.pose is None:
            return False
        motions = frame.camera_motions(self.pose.view)
        boxes = [self.box, *view.boxes, *(moved_box(self.pose.box, x) for x in motions)]
        return any(is_same_face(template, frame.image, _shifted(template, x)) for x in boxes)

    def _note_pose(self, view: PanelView, *, is_fixed: bool = False) -> None:
        self._to_image = self._face.to_image if self._face else None
        self.pose = LastKnownPose(view, self.box, self._to_image, is_fixed)

    def _identify(
        self, frame: FrameContext, face: HeldFace | None, pose: LastKnownPose, unbroken: bool
    ) -> Located | None:
        """Move to the instrument if it is elsewhere. None if that cannot be told."""
        motions = distinct(self._motions(frame, pose), pose.box)
        boxes = [moved_box(pose.box, motion) for motion in motions]
        is_here = any(overlap(box, self.box) > SAME_PLACE for box in boxes)
        if len(motions) != 1:
            # A hold that never broke outweighs a picture that is merely unclear.
            return Located(face) if unbroken and (is_here or not motions) else None
        # Ticks repeat, so a hold can slip by a whole tick when the picture turns.
        may_have_slipped = not unbroken and motions[0] is not STAY
        if face and is_here and not may_have_slipped:
            return Located(face)
        face = None
        if self._face and pose.to_image is not None:
            self._to_image = then(pose.to_image, motions[0])
            face = self._face.follow(frame.image, self._to_image)
        self.box = face.box if face else boxes[0]
        return Located(face, is_elsewhere=not is_here)

    def _motions(self, frame: FrameContext, pose: LastKnownPose) -> list[Array]:
        """Each way in which the instrument may have moved in the picture."""
        before, now = pose.view, frame.search.view
        cameras = frame.camera_motions(before)
        if not self.is_findable:
            # Only the picture vouches for it. Until it is first read, its given box is trusted.
            return cameras if cameras or self._face else [STAY]
        if not cameras and may_have_stayed(before, now, is_fixed=pose.is_fixed):
            cameras = [STAY]
        motions = []
        for camera in cameras:
            own = own_motion(before, now, camera, pose.box)
            if own is None or self._is_contested(moved_box(pose.box, own)):
                motions.append(camera)
            if own is not None:
                motions.append(own)
        return motions


def _shifted(template: FaceTemplate, box: Box) -> Array:
    """The template's `to_image`, with its face moved to the middle of the box."""
    shift = np.subtract(box, template.box).reshape(2, 2).mean(0)
    return then(template.to_image, np.column_stack([np.eye(2), shift]))

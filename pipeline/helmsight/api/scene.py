"""Class masks and obstacles."""

from os import PathLike

from helmsight.api.instrument import Instrument, lens_in
from helmsight.calibration.camera import Camera
from helmsight.calibration.mount import Mount
from helmsight.core.arrays import Image
from helmsight.core.engine import Backend
from helmsight.core.errors import NotFiniteError
from helmsight.core.frames import as_bgr
from helmsight.core.records.maps import Scene
from helmsight.core.status import Status
from helmsight.perception.scene import label_scene


class SceneLabeller(Instrument):
    """Labels water, sky and obstacles. Bearings need the lens, as pitch does."""

    def __init__(
        self,
        *,
        camera: str | PathLike[str] | None = None,
        hfov_deg: float | None = None,
        mount: Mount | None = None,
        backend: Backend = "auto",
        threads: int = 1,
        models: str | PathLike[str] | None = None,
        store: str | PathLike[str] | None = None,
    ) -> None:
        self._camera = Camera(lens_in(camera), hfov_deg, mount or Mount())
        super().__init__(backend, threads, models, store)
        self._engine = self._engines.open("scene")

    def label(self, image: Image) -> Scene:
        try:
            return label_scene(self._engine, as_bgr(image), self._camera)
        except NotFiniteError as error:
            return Scene(status=Status.INVALID, message=str(error))

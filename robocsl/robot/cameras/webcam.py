"""A USB camera, through OpenCV. It is asked for MJPG, since two raw streams swamp one USB bus."""

import threading
from contextlib import suppress

import cv2

from robocsl.config.cameras import CameraSpec
from robocsl.errors import HardwareError
from robocsl.robot.cameras.frames import Capture
from robocsl.robot.clock import Clock

_FRAMES_A_SECOND, _PATIENCE, _RETRY_SECONDS = 30, 0.3, 0.5


class Webcam:
    """A thread reads every frame as it comes, so that none waits in the device's queue."""

    def __init__(self, name: str, spec: CameraSpec, clock: Clock) -> None:
        self._spec, self._clock = spec, clock
        self.latest: Capture | None = None
        self._arrival, self._closing = threading.Condition(), threading.Event()
        with suppress(AttributeError):  # its own messages would repeat ours, less clearly
            cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        if (device := self._open()) is None:
            raise HardwareError(
                f"no {name} camera at {spec.source}; check its cable, that you are in the group "
                f"`video`, and `cameras.{name}.source` in the site file's `changes`"
            )
        self._thread = threading.Thread(target=self._read, args=(device,), daemon=True)
        self._thread.start()

    def capture(self, not_before: float) -> Capture | None:
        def is_fresh() -> bool:
            return self.latest is not None and self.latest.time >= not_before

        with self._arrival:
            self._arrival.wait_for(is_fresh, self._spec.delay + _PATIENCE)
            return self.latest

    def close(self) -> None:
        self._closing.set()
        self._thread.join(2 * _RETRY_SECONDS)

    def _open(self) -> cv2.VideoCapture | None:
        source, (width, height) = self._spec.source, self._spec.size
        device = cv2.VideoCapture(int(source) if source.isdecimal() else source)
        for setting, value in (  # the format comes first, as it decides which sizes are on offer
            (cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG")),
            (cv2.CAP_PROP_FRAME_WIDTH, width),
            (cv2.CAP_PROP_FRAME_HEIGHT, height),
            (cv2.CAP_PROP_FPS, _FRAMES_A_SECOND),
            (cv2.CAP_PROP_CONVERT_RGB, 0),  # on Linux, only the frames that are used get decoded
        ):
            device.set(setting, value)
        return device if device.isOpened() else None

    def _read(self, device: cv2.VideoCapture | None) -> None:
        while not self._closing.is_set():
            is_read, frame = device.read() if device else (False, None)
            if not is_read or frame is None:
                if device is not None:
                    device.release()
                self._closing.wait(_RETRY_SECONDS)
                device = self._open()  # it may have been plugged in again
                continue
            exposed = self._clock.now() - self._spec.delay
            is_decoded = frame.ndim == 3 and frame.shape[2] == 3
            jpeg = (cv2.imencode(".jpg", frame)[1] if is_decoded else frame).tobytes()
            with self._arrival:
                self.latest = Capture(jpeg, exposed)
                self._arrival.notify_all()
        if device is not None:
            device.release()

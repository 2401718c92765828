"""rtsp_server.py PORT FOLDER 264|265 WIDTH HEIGHT: loops FOLDER/<n>.jpg on loopback."""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

port, folder, codec, width, height = sys.argv[1:]
Gst.init([])
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(
    f'( multifilesrc location="{folder}/%d.jpg" loop=true caps=image/jpeg,framerate=25/1 '
    f"! jpegdec ! videoscale ! videoconvert ! video/x-raw,format=I420,width={width},height={height}"
    f",pixel-aspect-ratio=1/1 ! x{codec}enc tune=zerolatency speed-preset=ultrafast key-int-max=25 "
    f"! rtph{codec}pay name=pay0 config-interval=1 )"
)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
server.get_mount_points().add_factory("/camera", factory)
assert server.attach(None)
print("ready", flush=True)
GLib.MainLoop().run()

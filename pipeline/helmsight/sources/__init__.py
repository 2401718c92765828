"""Where frames come from: photos, recordings and GStreamer cameras."""

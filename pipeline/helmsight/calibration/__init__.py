"""Camera, mount and dial models, and their files."""

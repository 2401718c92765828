"""The Python interface. Images are uint8 BGR arrays, as in OpenCV."""

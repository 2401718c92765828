# An example in the Kalibr format: a 720p fisheye of about 130 degrees.
# The numbers describe no real camera. Calibrate your own.
cam0:
  camera_model: pinhole
  distortion_model: equidistant
  distortion_coeffs: [0.012, -0.004, 0.001, -0.0001]
  intrinsics: [560.0, 560.0, 642.0, 357.0]
  resolution: [1280, 720]

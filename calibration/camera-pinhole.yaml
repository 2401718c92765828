# An example in the ROS format: a 1080p camera with a barrel-distorted lens of about 80 degrees.
# The numbers describe no real camera. Calibrate your own.
image_width: 1920
image_height: 1080
camera_name: bow
camera_matrix:
  rows: 3
  cols: 3
  data: [1300.0, 0, 955.5, 0, 1300.0, 544.5, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.28, 0.09, 0.00001, -0.0002, 0]

image_width: 480
image_height: 270
camera_name: bow
camera_matrix:
  rows: 3
  cols: 3
  data: [376.7245385082, 0.0, 239.5, 0.0, 376.7245385082, 134.5, 0.0, 0.0, 1.0]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [0.0, 0.0, 0.0, 0.0, 0.0]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
projection_matrix:
  rows: 3
  cols: 4
  data: [376.7245385082, 0.0, 239.5, 0.0, 0.0, 376.7245385082, 134.5, 0.0, 0.0, 0.0,
    1.0, 0.0]

"""Running ONNX models on ONNX Runtime or TensorRT."""

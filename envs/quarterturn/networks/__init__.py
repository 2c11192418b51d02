"""Weight files, ONNX, and running the built-in network."""

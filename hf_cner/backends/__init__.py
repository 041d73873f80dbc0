"""How a network runs: in PyTorch, or in ONNX Runtime."""

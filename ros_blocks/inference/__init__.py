"""Loads and runs the networks."""

import os

# ONNX Runtime reports to its makers unless it finds this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

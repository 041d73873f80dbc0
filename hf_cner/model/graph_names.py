"""Which ONNX graph a config needs.

A graph holds no weights: it takes them from model.safetensors when it is opened. And its name follows from all else
that shapes it. So whatever was edited, a graph that is found is right.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

GRAPH_FILES = "network-*.onnx"
_REVISION = 1  # raise it when a network's inputs or steps change
_ON_TORCH = ("cner-lattice", "cner-transformer")


def graph_name(config: Mapping[str, Any]) -> str | None:
    """None for a model that only PyTorch runs."""
    members = config.get("members", [config])
    if any(own["model_type"] in _ON_TORCH for own in members) or config.get("dtype") not in (None, "float32"):
        return None
    shaping = ("_size", "_buckets", "_count", "dilations", "model_type")
    shapes = [{key: value for key, value in own.items() if key.endswith(shaping)} for own in members]
    described = json.dumps([_REVISION, config["model_type"], len(config["id2label"]), shapes], sort_keys=True)
    return GRAPH_FILES.replace("*", hashlib.sha256(described.encode()).hexdigest()[:16])

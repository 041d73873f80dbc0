"""Exporting a model's networks to ONNX, from the PyTorch modules themselves."""

import copy
import io
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .features import FEATURE_NAMES
from .graph_names import GRAPH_FILES, graph_name
from .sentences import Block


class _Networks(nn.Module):
    def __init__(self, model: Any, input_names: list[str]) -> None:
        super().__init__()
        self.model, self.input_names = model, input_names

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        inputs = dict(zip(self.input_names, tensors, strict=True))
        return tuple(member.emissions(inputs, None) for member in self.model.networks)


_exported: dict[str, bytes | None] = {}  # by name, since training saves one architecture many times


def save_graph(model: Any, folder: Path) -> None:
    """Write the graph that the config in `folder` needs, if it has one, in place of any other."""
    for old in folder.glob(GRAPH_FILES):
        old.unlink()
    if name := graph_name(json.loads((folder / "config.json").read_bytes())):
        if name not in _exported:
            _exported[name] = export_graph(model)
        if graph := _exported[name]:
            (folder / name).write_bytes(graph)


def export_graph(model: Any) -> bytes | None:
    """A graph with an output for each member, and without weights. None if the package onnx is not installed."""
    try:
        import onnx
    except ImportError:  # a checkpoint's own code runs without it
        return None

    features = {name: np.zeros(5, np.int64) for name in FEATURE_NAMES}
    features["term_tags"] = np.zeros((5, model.networks[0].config.term_type_count), np.int8)
    inputs = model.network_inputs(features, Block.gather(np.array([0, 3, 5]), np.arange(2)))
    networks = _Networks(copy.deepcopy(model).cpu(), sorted(inputs))
    exported = io.BytesIO()
    # The tracing exporter takes a fraction of a second where the newer one takes many, which every save would feel.
    with warnings.catch_warnings(action="ignore"), torch.inference_mode(False), torch.autocast("cpu", enabled=False):
        torch.onnx.export(
            networks,
            tuple(torch.from_numpy(inputs[name]) for name in sorted(inputs)),
            exported,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            export_params=False,
            keep_initializers_as_inputs=True,  # or weights that happen to be equal now would be merged
            do_constant_folding=False,
            input_names=sorted(inputs),
            output_names=[f"emissions_{number}" for number in range(len(model.networks))],
            dynamic_axes={name: {axis: f"{name}_{axis}" for axis in range(inputs[name].ndim)} for name in inputs},
        )

    proto = onnx.load_from_string(exported.getvalue())
    for given in [given for given in proto.graph.input if given.name not in inputs]:
        proto.graph.input.remove(given)
    for name, weight in networks.state_dict().items():
        if ".crf." in name:
            continue
        placeholder = proto.graph.initializer.add(name=name, dims=weight.shape, data_type=onnx.TensorProto.FLOAT)
        placeholder.data_location = onnx.TensorProto.EXTERNAL
        placeholder.external_data.add(key="location", value="given-when-opened")
    for node in proto.graph.node:
        node.doc_string = ""  # it names files on this machine
    return proto.SerializeToString()

"""Running a checkpoint in ONNX Runtime, on a CPU."""

import os
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file

from hf_cner.model.decoding import Decoder
from hf_cner.model.errors import CnerError
from hf_cner.model.features import Features, Featurizer
from hf_cner.model.network_inputs import NetworkInputs
from hf_cner.model.sentences import Block
from hf_cner.model.stored_format import STROKES, TERMS, TOKENIZER_CONFIG, VOCABULARY, WEIGHTS, read_json, read_strokes
from hf_cner.model.text import TextBatch
from hf_cner.model.voting import Opinion

# By default ONNX Runtime reports to its maker over the network, from its import on. Nothing may leave the machine.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime  # noqa: E402

onnxruntime.disable_telemetry_events()  # for Windows' own tracing, and where the caller imported it first

_CRF_SCORES = ("start_transitions", "transitions", "end_transitions")


class OnnxRunner:
    def __init__(self, folder: Path, config: dict[str, Any], graph: bytes, threads: int) -> None:
        self.threads = threads
        strokes = read_strokes(folder / STROKES, read_json(folder / TOKENIZER_CONFIG).get("stroke_count"))
        self._featurizer = Featurizer(
            read_json(folder / VOCABULARY)["model"]["vocab"], read_json(folder / TERMS), strokes
        )
        self._inputs = NetworkInputs(config)

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # threads take whole blocks instead, so no pool is lost in a fork
        options.enable_mem_pattern = False  # it would keep a plan for each shape that it meets
        options.log_severity_level = 4
        prefixes = [f"members.{number}." for number in range(len(config.get("members", ())))] or [""]
        try:
            weights = load_file(folder / WEIGHTS)
            crfs = [[weights.pop(f"{prefix}crf.{name}") for name in _CRF_SCORES] for prefix in prefixes]
            values = [
                onnxruntime.OrtValue.ortvalue_from_numpy(weight.astype("float32", copy=False))
                for weight in weights.values()
            ]
            options.add_external_initializers([f"model.{name}" for name in weights], values)
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=0)
        except Exception as error:  # each library has types of its own
            problem = f"{WEIGHTS} or the .onnx file is missing or damaged, or does not fit config.json"
            raise CnerError(f"{folder}: {problem} ({type(error).__name__})") from error
        self._decoder = Decoder(config, crfs)
        self._outputs = [f"emissions_{member}" for member in self._decoder.needed]

    def decoder(self) -> Decoder:
        return self._decoder

    def features(self, batch: TextBatch) -> Features:
        return self._featurizer(batch, self._inputs.feature_names)

    def read(self, decoder: Decoder, features: Features, block: Block) -> Opinion:
        return decoder.read(self._session.run(self._outputs, self._inputs(features, block)), block)

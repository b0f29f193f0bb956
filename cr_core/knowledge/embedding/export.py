"""A sentence-transformers model as a folder that loads quickly and without torch.

Run as `python -m cr_core.knowledge.embedding.export MODEL FOLDER`, so that torch stays out of the
process that wants the model.
"""

import json
import logging
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from sentence_transformers import SentenceTransformer

from cr_core.knowledge.embedding.embedder import CARD, GRAPH, Embedder, ModelCard
from cr_core.knowledge.embedding.vocabulary import save_vocabulary

MAX_TOKENS = 128
MIN_AGREEMENT = 0.9
# Unrelated to each other: they show how alike this model finds texts that are not.
PROBES = (
    "Close the file when the request fails.",
    "This name does not say what the flag means.",
    "Please add a test for the empty list.",
    "The lock is taken twice on retry.",
    "Sort the imports.",
    "金额不能用浮点数表示。",
    "日志里不要打印手机号。",
    "for user in users: send(user.email)",
)


class _Pooled(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Any) -> Any:
        features = {"input_ids": input_ids, "attention_mask": torch.ones_like(input_ids)}
        return self.model(features)["sentence_embedding"]


def export(name: str, folder: Path) -> None:
    model = SentenceTransformer(name, device="cpu", model_kwargs={"attn_implementation": "eager"})
    original = model.encode(list(PROBES), normalize_embeddings=True, prompt="")
    example = model.tokenizer(PROBES[0], return_tensors="pt")["input_ids"]
    with tempfile.TemporaryDirectory() as scratch:
        exact, small = Path(scratch, "exact.onnx"), Path(scratch, "small.onnx")
        torch.onnx.export(
            _Pooled(model).eval(),
            (example,),
            str(exact),
            input_names=["input_ids"],
            dynamic_axes={"input_ids": {1: "tokens"}},
            dynamo=False,
        )
        # The full 8-bit range overflows on processors without VNNI.
        quantize_dynamic(exact, small, per_channel=True, reduce_range=True)
        _optimise(small, folder / GRAPH)
    save_vocabulary(json.loads(model.tokenizer.backend_tokenizer.to_str()), folder)
    card = ModelCard(
        name=Path(name).resolve().name if Path(name).is_dir() else name,
        max_tokens=min(model.max_seq_length or MAX_TOKENS, MAX_TOKENS),
        unrelated=float((original @ original.T)[np.triu_indices(len(PROBES), 1)].mean()),
        probe=original[0].round(4).tolist(),
    )
    (folder / CARD).write_text(card.model_dump_json())
    agreement = (Embedder(folder).embed(PROBES) * original).sum(axis=1).min()
    if agreement < MIN_AGREEMENT:
        sys.exit(f"its ONNX form gives other vectors than the original (cosine {agreement:.2f})")


def _optimise(source: Path, target: Path) -> None:
    """Fuse the graph now, and keep the weights in a file that the runtime maps into memory."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    prefix = "session.optimized_model_external_initializers"
    options.add_session_config_entry(f"{prefix}_file_name", "weights.bin")
    options.add_session_config_entry(f"{prefix}_min_size_in_bytes", "4096")
    onnxruntime.InferenceSession(str(source), options, providers=["CPUExecutionProvider"])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        export(sys.argv[1], Path(sys.argv[2]))
    except (OSError, ValueError) as error:
        sys.exit(" ".join(str(error).split()))

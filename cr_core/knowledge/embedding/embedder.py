"""Dense vectors from the ONNX form of a sentence-transformers model."""

import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from cr_core.errors import KnowledgeError, UsageError
from cr_core.knowledge.embedding.vocabulary import Vocabulary
from cr_core.settings import Settings

log = logging.getLogger(__name__)

Vectors = NDArray[np.float32]
CARD, GRAPH = "embedding.json", "model.onnx"
_CHARS_PER_TOKEN = 8  # more than any real text has, so nothing that would be read is cut
_THREADS = min(os.cpu_count() or 1, 8)


class ModelCard(BaseModel):
    format: Literal[1] = 1
    name: str
    max_tokens: int
    unrelated: float  # the mean cosine of unrelated texts
    probe: list[float]  # one fixed text's vector: it identifies the model, whatever its name

    def is_same_model(self, other: "ModelCard") -> bool:
        return len(self.probe) == len(other.probe) and np.dot(self.probe, other.probe) > 0.999

    def likeness(self, cosines: Any) -> Any:
        """Cosines on a scale where unrelated is 0 and the same is 1, for any model."""
        return (cosines - self.unrelated) / (1 - self.unrelated)


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            self.card = ModelCard.model_validate_json((folder / CARD).read_bytes())
        except (OSError, ValidationError) as error:
            raise KnowledgeError(
                f"{folder} is not a model that this release exported; "
                "make it again with `kb-builder export-model`"
            ) from error

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        graph = str(self._folder / GRAPH)
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str], max_tokens: int | None = None) -> Vectors:
        """Unit vectors. No batches: with 8-bit weights, texts in a batch affect each other."""
        if not texts:
            return np.zeros((0, len(self.card.probe)), np.float32)
        tokens = min(max_tokens or self.card.max_tokens, self.card.max_tokens)
        short = [text[: tokens * _CHARS_PER_TOKEN].replace("\0", " ") for text in texts]
        distinct = list(dict.fromkeys(short))
        encoded = Vocabulary(self._folder, tokens).encode(distinct)
        session = self._session

        def run(ids: list[int]) -> Any:
            return session.run(None, {"input_ids": np.array([ids], np.int64)})[0][0]

        with ThreadPoolExecutor(_THREADS) as pool:
            found = dict(zip(distinct, pool.map(run, encoded), strict=True))
        vectors = np.array([found[text] for text in short], np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


def load_embedder(settings: Settings) -> Embedder:
    """CR_EMBEDDING_MODEL, exported on first use, and loaded once in a process."""
    return _embedder(model_folder(settings))


@cache
def _embedder(folder: Path) -> Embedder:
    return Embedder(folder)


def model_folder(settings: Settings) -> Path:
    name = settings.embedding_model
    given = Path(name).expanduser()
    if (given / CARD).exists():
        return given
    if given.is_dir():
        name = str(given.resolve())
    folder = settings.cache_dir / "models-1" / re.sub(r"[^\w.-]+", "--", name)
    if not (folder / CARD).exists():
        export_model(name, folder)
    return folder


def export_model(name: str, folder: Path) -> None:
    """Fill `folder` whole or not at all. Of several processes, one works and the others wait."""
    if not (find_spec("sentence_transformers") and find_spec("onnx")):
        raise UsageError(
            f"the embedding model {name} is not exported, and this installation cannot export it; "
            "set CR_EMBEDDING_MODEL to a folder made by `kb-builder export-model`"
        )
    draft = folder.with_name(f"{folder.name}.partial")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if (folder / CARD).exists():
                return
            log.info("exporting the embedding model %s to ONNX; this happens once", name)
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            # -P: the working directory is a checkout, and nothing in it may be imported.
            command = [sys.executable, "-P", "-m", "cr_core.knowledge.embedding.export"]
            child = subprocess.run([*command, name, str(draft)], capture_output=True, text=True)
            if child.returncode:
                shutil.rmtree(draft)
                cause = child.stderr.strip().rpartition("\n")[2] or f"exit {child.returncode}"
                raise KnowledgeError(f"cannot export the embedding model {name}: {cause}")
            draft.rename(folder)
    except OSError as error:
        raise KnowledgeError(f"cannot export the embedding model to {folder}: {error}") from error

"""The embedding model's tokenizer, without the cost of loading a large vocabulary.

Building the trie of 250,000 Unigram pieces takes longer than the rest of a search. Only pieces that
occur in a text can affect how it is split, so those are looked up in a sorted, memory-mapped table.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import Unigram

_TOKENIZER, _PIECES, _RANKS = "tokenizer.json", "pieces.npy", "ranks.npy"
_RANK = np.dtype([("id", "i4"), ("score", "f8")])


def save_vocabulary(tokenizer: dict[str, Any], folder: Path) -> None:
    tokenizer = tokenizer | {"truncation": None, "padding": None}
    model = tokenizer["model"]
    if model["type"] == "Unigram" and not model.get("byte_fallback"):
        pieces = np.array([piece.encode() for piece, _ in model["vocab"]])
        ranks = np.array([(id_, score) for id_, (_, score) in enumerate(model["vocab"])], _RANK)
        order = np.argsort(pieces)
        np.save(folder / _PIECES, pieces[order])
        np.save(folder / _RANKS, ranks[order])
        # The unknown piece keeps its id; its penalty follows from the lowest score.
        kept = model["vocab"][: model["unk_id"] + 1]
        kept[-1] = [kept[-1][0], float(ranks["score"].min())]
        tokenizer |= {"added_tokens": [], "model": model | {"vocab": kept}}
    (folder / _TOKENIZER).write_text(json.dumps(tokenizer))


class Vocabulary:
    def __init__(self, folder: Path, max_tokens: int) -> None:
        self._folder, self._max_tokens = folder, max_tokens
        self._definition = (folder / _TOKENIZER).read_text()

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        tokenizer = Tokenizer.from_str(self._definition)
        tokenizer.enable_truncation(self._max_tokens)
        if not (self._folder / _PIECES).exists():
            return [tokenizer.encode(text).ids for text in texts]
        model = json.loads(self._definition)["model"]
        pieces, ranks = self._pieces_in(texts, tokenizer)
        first = [(piece, score) for piece, score in model["vocab"]]
        found = zip(pieces, ranks["score"].tolist(), strict=True)
        tokenizer.model = Unigram([*first, *found], model["unk_id"], False)
        ids = [*range(len(first)), *ranks["id"].tolist()]
        encodings = map(tokenizer.encode, texts)
        marked = (zip(e.ids, e.special_tokens_mask, strict=True) for e in encodings)
        return [[id_ if special else ids[id_] for id_, special in text] for text in marked]

    def _pieces_in(self, texts: Sequence[str], tokenizer: Any) -> tuple[list[str], Any]:
        table = np.load(self._folder / _PIECES, mmap_mode="r")
        text = " ".join(texts)
        if tokenizer.normalizer:
            text = tokenizer.normalizer.normalize_str(text)
        words = {word for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(text)}
        tails = {
            word[start : start + table.itemsize] for word in words for start in range(len(word))
        }
        rows: set[int] = set()
        # Lengthen each candidate for as long as some piece begins with it.
        for length in range(1, table.itemsize + 1):
            heads = list({tail[:length] for tail in tails})
            wanted = np.array([head.encode() for head in heads], table.dtype)
            places = np.minimum(np.searchsorted(table, wanted), len(table) - 1)
            nearest = np.asarray(table[places])
            rows.update(places[nearest == wanted].tolist())
            alive = {heads[i] for i in np.flatnonzero(np.strings.startswith(nearest, wanted))}
            if not (tails := {t for t in tails if len(t) > length and t[:length] in alive}):
                break
        chosen = sorted(rows)
        ranks = np.load(self._folder / _RANKS, mmap_mode="r")[chosen]
        return [piece.decode() for piece in table[chosen].tolist()], ranks

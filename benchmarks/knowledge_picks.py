"""The texts retrieved for each case, by `search` and by two baselines, for a recall scorer.

    CR_KB=... python benchmarks/knowledge_picks.py PROJECT CASES.jsonl.gz FOLDER

Writes FOLDER/PROJECT.METHOD.json, each {case id: [text, ...]}. A case is {id, diff}.
"""

import argparse
import gzip
import json
from collections import Counter
from pathlib import Path

import numpy as np

from cr_core.git.diff import FileDiff, parse_patch
from cr_core.knowledge.embedding.embedder import Embedder, load_embedder
from cr_core.knowledge.reader import open_knowledge
from cr_core.knowledge.search.query import Query
from cr_core.knowledge.store.index import Index
from cr_core.knowledge.store.layout import WINDOW_TOKENS, Pool
from cr_core.settings import load_settings

LIMIT = 50


def plain_hybrid(index: Index, embedder: Embedder, files: list[FileDiff]) -> list[str]:
    """The diff's code against past code: BM25 and dense ranks fused, and nothing else."""
    query = Query(files)
    matches = index.postings("code", [query.code]).match(query.code)
    lexical = matches.total(matches.weight, index.size)
    dense: Counter[int] = Counter()
    for near in index.nearest(Pool.THREAD, embedder.embed(query.windows(4), WINDOW_TOKENS), LIMIT):
        dense |= near
    fused: dict[int, float] = {}
    for ranking in (np.argsort(-lexical)[:LIMIT].tolist(), [at for at, _ in dense.most_common()]):
        for rank, at in enumerate(ranking):
            fused[at] = fused.get(at, 0) + 1 / (60 + rank)
    best = sorted(fused, key=lambda at: -fused[at])[:LIMIT]
    entries = index.entries(best)
    return [entries[at].text for at in best]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project")
    parser.add_argument("cases", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    with gzip.open(arguments.cases, "rt", encoding="utf-8") as file:
        diffs = {case["id"]: parse_patch(case["diff"]) for case in map(json.loads, file)}
    settings = load_settings()
    with open_knowledge(settings, arguments.project) as knowledge:
        index, embedder = knowledge.consistently(lambda own: own[0].index), load_embedder(settings)
        lessons = [hit.text for hit in knowledge.top_lessons(LIMIT)]
        methods = {
            "search": lambda files: [hit.text for hit in knowledge.search([files], LIMIT)[0]],
            "hybrid": lambda files: plain_hybrid(index, embedder, files),
            "lessons": lambda files: lessons,
        }
        for name, method in methods.items():
            picks = {case: method(files) for case, files in diffs.items()}
            (arguments.folder / f"{arguments.project}.{name}.json").write_text(json.dumps(picks))


if __name__ == "__main__":
    main()

"""Whether every added line of real diffs reaches a prompt that fits, or is listed with a reason.

    python benchmarks/coverage.py CASES.jsonl.gz… --context 8192 32768 [--tokenizer tokenizer.json]

Each diff goes through `cr-job review --diff`, in this process, against the test model server.
"""

import argparse
import gzip
import json
import os
import sys
import tempfile
from collections import Counter
from contextlib import chdir
from functools import lru_cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from cr_core.git.diff import parse_patch
from cr_core.secrets import REDACTED
from cr_job.cli import app
from tests.servers import model as server


def review(diff: str, model: server.ModelServer, totals: Counter) -> None:
    model.chats.clear()
    model.requests.clear()
    Path("change.diff").write_bytes(diff.encode())
    flags = ["--diff", "change.diff", "--json", "report.json", "--full"]
    totals[f"exit {app(['review', *flags], standalone_mode=False)}"] += 1
    listed = {file["path"]: file for file in json.loads(Path("report.json").read_text())["files"]}
    shown = {
        line.text.replace("\u200b", "").strip()
        for chat in model.asked("Findings")
        for line in chat.diff_lines
        if line.sign == "+"
    }
    starts = tuple(text.partition(REDACTED)[0] for text in shown if REDACTED in text)
    for file in parse_patch(diff):
        result = listed[file.path]
        for text in (line.text.replace("\u200b", "").strip() for line in file.signed("+")):
            if result["status"] != "reviewed":
                totals[f"lines listed: {result['reason'][:40]}"] += 1
            elif text in shown:
                totals["lines shown"] += 1
            else:
                totals["lines shown, blanked" if text.startswith(starts) else "LINES LOST"] += 1
    totals["prompts"] += len(model.chats)
    totals["TOO LONG"] += sum(request.status == 400 for request in model.requests) + sum(
        chat.prompt_tokens + chat.body["max_tokens"] > model.context for chat in model.chats
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--context", nargs="+", type=int, default=[8192, 32768])
    parser.add_argument("--tokenizer", help="count with a real model's tokenizer.json")
    arguments = parser.parse_args()
    if arguments.tokenizer:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(arguments.tokenizer)
        server.tokenize = lru_cache(64)(lambda text: tokenizer.encode(text).tokens)
    rows = (
        line for path in arguments.cases for line in gzip.decompress(path.read_bytes()).splitlines()
    )
    diffs = [json.loads(row)["diff"] for row in rows]
    for context in arguments.context:
        totals: Counter = Counter()
        with server.ModelServer(context=context) as model, tempfile.TemporaryDirectory() as folder:
            os.environ["CR_MODEL_URL"] = model.url
            with chdir(folder):
                for diff in diffs:
                    review(diff, model, totals)
        print(context, json.dumps(dict(sorted(totals.items()))), file=sys.stderr)


if __name__ == "__main__":
    main()

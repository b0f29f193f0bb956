"""Reviews a change to the small shop beside this file. Run by `make demo [MODEL=name]`.

demo.py                  the server at CR_MODEL_URL, or else a small model on the CPU
demo.py none             no model
demo.py NAME [FLAG ...]  that model on vLLM
"""

import json
import os
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
from contextlib import ExitStack
from pathlib import Path

from cr_core.settings import Settings
from cr_core.text.control_characters import printable
from examples.model_server import ServerExited, free_port, serving
from examples.setup_steps import log_ending
from examples.small_model import MODEL_NAME, SmallModel, Unavailable

SHOP = Path(__file__).with_name("shop")
PROGRAMS = Path(sys.executable).parent
REVIEW = ("cr-job", "review", "--base", "main")


def git(folder: Path, *arguments: str) -> None:
    own = ("user.name=demo", "user.email=demo@example.com", "commit.gpgSign=false")
    settings = [part for setting in (*own, "core.hooksPath=/dev/null") for part in ("-c", setting)]
    subprocess.run(["git", *settings, *arguments], cwd=folder, check=True)


def build_repository(folder: Path) -> None:
    """`main` holds shop/base; the branch `refunds` adds shop/change."""
    shutil.copytree(SHOP / "base", folder)
    git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=Take orders")
    git(folder, "switch", "--quiet", "--create", "refunds")
    shutil.copytree(SHOP / "change", folder, dirs_exist_ok=True)
    # Made up here, so that no scanner finds a key in this project.
    gateway = folder / "shop" / "gateway.py"
    key = "_".join(("sk", "live", secrets.token_hex(12)))
    gateway.write_text(gateway.read_text().replace("@FAKE_KEY@", key))
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=Refund orders within 30 days")


def show(folder: Path, program: str, *arguments: str) -> int:
    print(f"\n$ {program} {shlex.join(arguments)}", flush=True)
    return subprocess.run([PROGRAMS / program, *arguments], cwd=folder).returncode


def learn_and_review(folder: Path, *flags: str) -> int:
    learned = show(folder, "kb-builder", "learn") or show(folder, "kb-builder", "lessons")
    return show(folder, *REVIEW, *flags) or learned


def review_with_vllm(folder: Path, arguments: list[str]) -> int:
    port = free_port()
    command = [str(PROGRAMS / "cr-job"), "serve-model", f"--port={port}", "--", *arguments]
    try:
        with serving(command, port, sys.stderr):
            return learn_and_review(folder)
    except ServerExited:
        sys.exit("The model server did not start; its log is above.")


def review_with_small_model(folder: Path) -> int:
    model = SmallModel(Settings().cache_dir.resolve() / "demo")
    model.set_up()
    if model.uses_installed_server:
        print(f"\nUsing {model.server}. If it is slow, take it off PATH to have one compiled.")
    print(
        f"\nStarting {MODEL_NAME} on the CPU. It learns and reviews for some minutes.", flush=True
    )
    # Without a key, any web page open on this machine could use the server.
    port, key = free_port(), secrets.token_hex(16)
    with ExitStack() as stack:
        try:
            log = stack.enter_context(model.server_log.open("w"))
            stack.enter_context(serving(model.server_command(port), port, log, LLAMA_API_KEY=key))
        except ServerExited:
            raise Unavailable(f"its server did not start. {log_ending(model.server_log)}") from None
        except OSError as error:
            raise Unavailable(f"its server did not start: {error}") from error
        os.environ.update(CR_MODEL_KEY=key, CR_MODEL_CONCURRENCY="1")
        os.environ.setdefault("CR_MODEL_TIMEOUT", "900")  # a CPU may read a prompt for minutes
        status = learn_and_review(folder, "--json", "../review.json")
    show_held_back(folder.parent / "review.json")
    print(f"\n{MODEL_NAME} is far smaller than a model for real reviews: see docs/models.md.")
    return status


def show_held_back(report: Path) -> None:
    """The review only counts these, and they are much of what a small model says."""
    suppressed = json.loads(report.read_text())["suppressed"] if report.exists() else []
    if held := [finding for finding in suppressed if finding["detector"] == "model"]:
        print("\nThe model also said this, which the review held back:")
    for finding in held:
        text = "{file}:{line}: {message} [{reason}]".format(**finding)
        print(textwrap.fill(printable(text), 100, initial_indent="- ", subsequent_indent="  "))


def review_without_model(folder: Path, reason: str) -> int:
    print(f"\n{reason}, so no model is asked: only rules and the secret scan run.")
    status = show(folder, *REVIEW, "--no-model")
    print("\nA model would also be given this knowledge, retrieved for the same change:")
    git(folder, "diff", "--output=../change.diff", "main")
    return show(folder, "kb-builder", "search", "--diff", "../change.diff", "--limit=5") or status


def demonstrate(folder: Path, arguments: list[str]) -> int:
    # A store of its own, which starts with the shipped seeds, so that yours is left alone.
    os.environ.update(XDG_DATA_HOME=str(folder.parent), CR_KB="", CR_KB_SNAPSHOTS="")
    shutil.copy(SHOP / "threads.jsonl", folder.parent)
    print("The shop and its nine past review comments are made up.")
    if status := show(folder, "kb-builder", "import", "../threads.jsonl"):
        return status
    if arguments[:1] == ["none"]:
        return review_without_model(folder, "MODEL is none")
    if arguments:
        return review_with_vllm(folder, arguments)
    if os.environ.get("CR_MODEL_URL"):
        return learn_and_review(folder)
    try:
        return review_with_small_model(folder)
    except Unavailable as cause:
        print(f"\n{MODEL_NAME} cannot be used here: {cause}")
        return review_without_model(folder, "The small model is not available")


if __name__ == "__main__":
    # As with Ctrl-C, the server and the compilers are stopped on the way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            build_repository(repository := Path(scratch, "shop"))
            sys.exit(demonstrate(repository, sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("\nInterrupted.")

"""download_weights.py MODEL FOLDER: a program of its own, so that the demo can stop it."""

import sys
from pathlib import Path

from huggingface_hub import hf_hub_download, model_info

FILE_ENDINGS = (".safetensors", ".json", ".jinja")


def download(model: str, folder: Path) -> None:
    """File by file: with the hub down, snapshot_download accepts a folder that is half full."""
    for abandoned in folder.rglob("*.incomplete"):  # the hub's client starts such a file again
        abandoned.unlink()
    for file in model_info(model, timeout=30).siblings or ():
        if "/" not in file.rfilename and file.rfilename.endswith(FILE_ENDINGS):
            hf_hub_download(model, file.rfilename, local_dir=folder)


if __name__ == "__main__":
    download(sys.argv[1], Path(sys.argv[2]))

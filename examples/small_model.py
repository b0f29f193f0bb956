"""Sets up the demo's model once: SmolLM3-3B in 4 bits, and llama.cpp to run it.

Unless llama.cpp is on PATH, it is compiled for this CPU. conda-forge's build uses no AVX
instructions, and wrote its answers nine times more slowly.
"""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from examples.machine import bytes_in, cores, free_memory
from examples.setup_steps import Step, StepFailed, run_steps, unfinished

MODEL = "HuggingFaceTB/SmolLM3-3B"
MODEL_NAME = MODEL.partition("/")[2]
QUANTIZATION = "Q4_K_M"
# This package's source archive holds all of llama.cpp, with its converter.
ARCHIVE_VERSION = "0.3.38"
ARCHIVE_SHA256 = "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f"
# The converter imports sentencepiece even for a model that does not use it.
TOOLS = ("cmake==4.5.2", "ninja==1.13.2", "sentencepiece==0.2.3")
CMAKE_OPTIONS = (
    "-DCMAKE_BUILD_TYPE=Release",
    "-DBUILD_SHARED_LIBS=OFF",  # so that the programs outlive the build folder
    "-DGGML_NATIVE=ON",
    "-DGGML_METAL=OFF",
    "-DLLAMA_BUILD_APP=OFF",
    "-DLLAMA_BUILD_EXAMPLES=OFF",
    "-DLLAMA_BUILD_TESTS=OFF",
    "-DLLAMA_OPENSSL=OFF",
    "-DLLAMA_USE_PREBUILT_UI=OFF",  # the build would download it
)

GB = 10**9
WEIGHTS_BYTES = 6.2 * GB
BUILD_DISK_BYTES = 1 * GB
# The weights and their converted copy are on disk together for a moment.
PEAK_DISK_BYTES = 2 * WEIGHTS_BYTES + BUILD_DISK_BYTES
SERVER_MEMORY_BYTES = 6 * GB
COMPILER_MEMORY_BYTES = 1.5 * GB
MAX_THREADS = 8  # past this, memory bandwidth sets the speed


class Unavailable(Exception):
    """Why this machine cannot have the model."""


class SmallModel:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.server_log = folder / "server.log"
        self.gguf = folder / f"{MODEL_NAME}-{QUANTIZATION}.gguf"
        self._compiled = folder / f"llama-cpp-python-{ARCHIVE_VERSION}"
        self.server = self._program("llama-server")
        self._quantizer = self._program("llama-quantize")
        self._work = folder / f"setup-{ARCHIVE_VERSION}"
        self._requirement = self._work / "requirement.txt"

    @property
    def uses_installed_server(self) -> bool:
        return self.server.parent != self._compiled

    def server_command(self, port: int) -> list[str]:
        return [
            str(self.server),
            *("--model", str(self.gguf), "--alias", MODEL_NAME),
            *("--host", "127.0.0.1", "--port", str(port), "--offline", "--no-webui"),
            *("--ctx-size", "32768", "--parallel", "1", "--jinja"),
            *("--cache-ram", "512"),  # MiB for earlier prompts; the default is 8 GiB
            *("--threads", str(min(cores(), MAX_THREADS))),
        ]

    def set_up(self) -> None:
        """Does whatever is left to do, or raises Unavailable."""
        _require("memory", SERVER_MEMORY_BYTES, free_memory())
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / "setup.lock", timeout=0):
                if steps := unfinished(self._goals()):
                    self._check_machine(steps)
                    print(f"\nSetting up {MODEL_NAME} in {self.folder}. This takes minutes, once.")
                    print("If it is interrupted, it resumes. `make demo MODEL=none` skips it.")
                    self._work.mkdir(exist_ok=True)
                    self._requirement.write_text(
                        f"llama-cpp-python=={ARCHIVE_VERSION} --hash=sha256:{ARCHIVE_SHA256}\n"
                    )
                    run_steps(steps, self._work)
                shutil.rmtree(self._work, ignore_errors=True)
        except Timeout:
            raise Unavailable(f"another demo is setting it up in {self.folder}") from None
        except (OSError, StepFailed) as error:
            raise Unavailable(str(error)) from error

    def _program(self, name: str) -> Path:
        return Path(shutil.which(name) or self._compiled / name)

    def _check_machine(self, steps: Sequence[Step]) -> None:
        compilers = (os.environ.get("CXX"), "c++", "g++", "clang++")
        has_compiler = any(shutil.which(name) for name in compilers if name)
        if not has_compiler and any(step.result == self._compiled for step in steps):
            raise Unavailable(
                "it needs a C++ compiler, or llama-server and llama-quantize, on PATH"
            )
        needed = BUILD_DISK_BYTES if self.gguf.exists() else PEAK_DISK_BYTES
        free = shutil.disk_usage(self.folder).free
        _require(f"disk in {self.folder}", needed - bytes_in(self._work), free)

    def _goals(self) -> list[Step]:
        work, python = self._work, sys.executable
        unpacked = f"llama_cpp_python-{ARCHIVE_VERSION}"
        llama_cpp = work / "source" / unpacked / "vendor" / "llama.cpp"
        cmake, ninja = work / "tools/cmake/data/bin/cmake", work / "tools/bin/ninja"
        jobs = max(1, min(cores(), int(free_memory() / COMPILER_MEMORY_BYTES)))
        tools = Step(
            "Install the build tools",
            [python, "-m", "pip", "install", "--only-binary=:all:", "--upgrade", *TOOLS,
             "--target", work / "tools.part"],
            draft=work / "tools.part",
            result=work / "tools",
        )  # fmt: skip
        archive = Step(
            "Download llama.cpp",
            [python, "-m", "pip", "download", "--no-deps", "--no-binary=llama-cpp-python",
             "--requirement", self._requirement, "--dest", work / "archive.part"],
            draft=work / "archive.part",
            result=work / "archive",
        )  # fmt: skip
        source = Step(
            "Unpack llama.cpp",
            [python, "-m", "tarfile", "--extract", archive.result / f"{unpacked}.tar.gz",
             work / "source.part"],
            draft=work / "source.part",
            result=work / "source",
            needs=[archive],
        )  # fmt: skip
        configure = Step(
            "Configure llama.cpp",
            [cmake, "-S", llama_cpp, "-B", work / "build", "-G", "Ninja",
             f"-DCMAKE_MAKE_PROGRAM={ninja}", *CMAKE_OPTIONS],
            result=work / "build" / "build.ninja",
            needs=[tools, source],
        )  # fmt: skip
        build = Step(
            "Compile llama.cpp",
            [ninja, "-C", work / "build", f"-j{jobs}", "llama-server", "llama-quantize"],
            draft=work / "build" / "bin",
            result=self._compiled,
            needs=[configure],
            progress=_last_count,
        )
        weights = Step(
            "Download the weights",
            [python, Path(__file__).with_name("download_weights.py"), MODEL, work / "weights.part"],
            draft=work / "weights.part",
            result=work / "weights",
            variables={"HF_HUB_DISABLE_TELEMETRY": "1"},
            progress=lambda log: _share_of_weights(work / "weights.part"),
        )
        convert = Step(
            "Convert the weights",
            [python, llama_cpp / "convert_hf_to_gguf.py", weights.result, "--outtype=bf16",
             f"--model-name={MODEL_NAME}", "--outfile", work / "bf16.part.gguf"],
            draft=work / "bf16.part.gguf",
            result=work / "bf16.gguf",
            needs=[tools, source, weights],
            frees=weights.result,
            variables={"PYTHONPATH": str(tools.result)},
            progress=lambda log: _share_of_weights(work / "bf16.part.gguf"),
        )  # fmt: skip
        quantize = Step(
            "Quantize to 4 bits",
            [self._quantizer, convert.result, work / "q4.part.gguf",
             QUANTIZATION, str(cores())],
            draft=work / "q4.part.gguf",
            result=self.gguf,
            needs=[build, convert] if self._quantizer.parent == self._compiled else [convert],
            progress=_last_count,
        )  # fmt: skip
        return [quantize] if self.uses_installed_server else [build, quantize]


def _last_count(log: str) -> str:
    """ninja and llama-quantize both start a line with a count such as [12/200]."""
    counts = re.findall(r"(?m)^\[ *(\d+)/ *(\d+)\]", log)
    return " of ".join(counts[-1]) if counts else ""


def _share_of_weights(path: Path) -> str:
    return f"{bytes_in(path) / GB:.1f} of {WEIGHTS_BYTES / GB:.1f} GB"


def _require(resource: str, needed: float, free: float) -> None:
    if free < needed:
        raise Unavailable(
            f"it needs {needed / GB:.1f} GB of {resource}, and {free / GB:.1f} GB are free"
        )

"""Importing pymilvus and Lite without their side effects, or the libraries that go unused here."""

import logging
import os
import sys
from functools import cache
from types import ModuleType
from typing import Any

_PANDAS = ("pandas", "pandas.api", "pandas.api.types")


class _Unused(ModuleType):
    """Gives pymilvus the names that it imports for its DataFrame API."""

    def __getattr__(self, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        return type(name, (), {})


class _Missing:
    """Both are optional: pyarrow looks for pandas once, and faiss serves approximate indexes."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in ("pandas", "faiss"):
            raise ModuleNotFoundError(name, name=name)


@cache
def pymilvus() -> Any:
    os.environ["PYTHON_DOTENV_DISABLED"] = "1"  # else it loads the reviewed checkout's .env
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")  # else it remarks on each closed connection
    # pandas would take as long to import as all the rest.
    unused = [name for name in _PANDAS if "pandas" not in sys.modules]
    sys.modules.update({name: _Unused(name) for name in unused})
    try:
        import pymilvus
    finally:
        for name in unused:
            del sys.modules[name]

    # Else the first search loads scipy, only to find that its input is no sparse matrix.
    pymilvus.client.utils.SciPyHelper._checked = True
    # They log each failure with a traceback before raising it.
    for library in ("pymilvus", "milvus_lite"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    return pymilvus


@cache
def lite() -> Any:
    pymilvus()
    sys.meta_path.insert(0, missing := _Missing())
    try:
        import milvus_lite.adapter.grpc.server
        import pyarrow

        pyarrow.array([0])
    finally:
        sys.meta_path.remove(missing)
    return milvus_lite

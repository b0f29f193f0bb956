"""The one module that talks to Milvus, whether Lite in this process or a server."""

import base64
import json
import logging
import os
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cr_core.errors import Error, KnowledgeError, UsageError

# Both are read when pymilvus is imported.
os.environ["PYTHON_DOTENV_DISABLED"] = "1"  # else it loads the reviewed checkout's .env
os.environ.setdefault("GRPC_VERBOSITY", "ERROR")  # else gRPC logs each closed connection

from grpc import RpcError
from pymilvus import DataType, MilvusClient, MilvusException
from pymilvus.client.utils import SciPyHelper

for _library in ("pymilvus", "milvus_lite"):  # they log a traceback for each error that they raise
    logging.getLogger(_library).setLevel(logging.CRITICAL)

# pymilvus looks for scipy once, and loads it to ask whether a query is a sparse matrix. Ours never
# is, so let it look while the import is blocked, which None in sys.modules does.
if "scipy" not in sys.modules:
    sys.modules["scipy"] = None  # type: ignore[assignment]
    SciPyHelper.is_scipy_sparse(None)
    del sys.modules["scipy"]

MAX_VALUE_BYTES = 48_000  # as base64, just under a server's limit of 65,535 bytes for a string
_BATCH = 500  # of the largest rows, still under a server's 64 MB for a request
_CONNECT_SECONDS, _CALL_SECONDS = 10, 120
# A server's default would hide rows that were written a moment ago.
_FRESH: dict[str, Any] = {"consistency_level": "Strong", "timeout": _CALL_SECONDS}
# Lite is on loopback, and hangs up on a client that pings as often as pymilvus would.
_LITE_OPTIONS = {"grpc.enable_http_proxy": 0, "grpc.keepalive_time_ms": 2**31 - 1}
# How a server words each limit that more projects run into, and the setting that raises it.
_LIMITS = {
    "number of roles has reached the limit": "proxy.maxRoleNum",
    "number of users has reached the limit": "proxy.maxUserNum",
    "number of collections": "quotaAndLimits.limits.maxCollectionNumPerDB",
}
_NOT_LOADED = ("not loaded", "not fully loaded", "call load()")
_Item = TypeVar("_Item")


class Row(NamedTuple):
    key: str
    value: bytes = b""
    vector: Any = (1.0, 0.0)  # Milvus wants one in every collection
    generation: int = 0
    pool: int = 0
    position: int = 0


@contextmanager
def _failures(place: str) -> Iterator[None]:
    try:
        yield
    except (MilvusException, RpcError) as error:
        details = f"{error} {error.__cause__ or ''}"
        if any(word in details for word in ("UNAUTHENTICATED", "PERMISSION_DENIED")):
            raise UsageError(
                f"the knowledge base at {place} refused CR_KB_TOKEN (user:password): it is wrong, "
                "or was not granted this project"
            ) from error
        cause = " ".join(str(getattr(error, "message", error)).split())[:300]
        limits = (setting for words, setting in _LIMITS.items() if words in cause)
        if setting := next(limits, None):
            variable = setting.replace(".", "_").upper()
            cause += f"; raise {setting} in its milvus.yaml, or {variable} in its environment"
        raise KnowledgeError(f"the knowledge base at {place} failed: {cause}") from error


class Database:
    def __init__(self, client: Any, place: str, is_lite: bool) -> None:
        self._client, self._place, self.is_lite = client, place, is_lite

    def _call(self, method: str, *args: Any, **options: Any) -> Any:
        with _failures(self._place):
            return getattr(self._client, method)(*args, **{"timeout": _CALL_SECONDS} | options)

    def _read(self, method: str, name: str, *args: Any, **options: Any) -> Any:
        """Loads the collection only if a read fails for that: a review's user may not load."""
        try:
            return self._call(method, name, *args, **options, **_FRESH)
        except KnowledgeError as error:
            if not any(words in str(error) for words in _NOT_LOADED):
                raise
        self._call("load_collection", name)
        return self._call(method, name, *args, **options, **_FRESH)

    def has(self, name: str) -> bool:
        """Each use of a store begins with this, so it finds out soon if the server has gone."""
        return bool(self._call("has_collection", name, timeout=_CONNECT_SECONDS))

    def drop(self, name: str) -> None:
        self._call("drop_collection", name)

    def collections(self) -> list[str]:
        return list(self._call("list_collections"))

    def rename(self, name: str, new_name: str) -> None:
        self._call("rename_collection", name, new_name)

    def release(self, name: str) -> None:
        """Free a server's memory of it. The next read loads it again."""
        self._call("release_collection", name)

    def width(self, name: str) -> int:
        fields = self._call("describe_collection", name)["fields"]
        return next(int(field["params"]["dim"]) for field in fields if field["name"] == "vector")

    def ensure(self, name: str, width: int = 2) -> None:
        """Create and load the collection, or finish what a killed process began."""
        if not self.has(name):
            schema = self._client.create_schema()
            schema.add_field("key", DataType.VARCHAR, is_primary=True, max_length=256)
            schema.add_field("value", DataType.VARCHAR, max_length=65_535)
            schema.add_field("vector", DataType.FLOAT_VECTOR, dim=width)
            for field in ("generation", "pool", "position"):
                schema.add_field(field, DataType.INT64)
            self._call("create_collection", name, schema=schema, consistency_level="Strong")
        if self.is_lite:
            return  # without an index it needs no loading, and searches exactly
        if not self._call("list_indexes", name):
            index = self._client.prepare_index_params()
            index.add_index("vector", index_type="FLAT", metric_type="IP")
            self._call("create_index", name, index)
        self._call("load_collection", name)

    def put(self, name: str, rows: Iterable[Row]) -> None:
        """Keys must be distinct: a server rejects a batch that repeats one."""
        for batch in batches(rows, _BATCH):
            records = [
                row._asdict() | {"value": base64.b64encode(zlib.compress(row.value, 1)).decode()}
                for row in batch
            ]
            self._call("upsert", name, records)

    def get(self, name: str, keys: Iterable[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for batch in batches(keys, _BATCH):
            wanted = f"key in {json.dumps(batch)}"
            found |= self._values(self._read("query", name, wanted, ["key", "value"]))
        return found

    def scan(self, name: str, pool: int) -> Iterator[tuple[str, bytes]]:
        # Lite sorts every row for each page, so its pages are large.
        size = 16_000 if self.is_lite else _BATCH
        pages = self._read(
            "query_iterator",
            name,
            batch_size=size,
            filter=f"pool == {pool}",
            output_fields=["key", "value"],
        )
        with _failures(self._place):
            while page := pages.next():
                yield from self._values(page).items()
            pages.close()

    def delete(self, name: str, keys: Iterable[str]) -> None:
        for batch in batches(keys, _BATCH):
            self._call("delete", name, filter=f"key in {json.dumps(batch)}")

    def delete_before(self, name: str, generation: int) -> None:
        self._call("delete", name, filter=f"generation < {generation}")

    def nearest(
        self, name: str, vectors: Any, limit: int, *, generation: int, pool: int, before: int
    ) -> list[dict[int, float]]:
        """For each vector, the cosines of the nearest rows by their position."""
        found = []
        for batch in batches(vectors, _BATCH):
            results = self._read(
                "search",
                name,
                batch,
                filter=f"generation == {generation} and pool == {pool} and position < {before}",
                limit=limit,
                output_fields=["position"],
                search_params={"metric_type": "IP"},
            )
            found += [{hit["entity"]["position"]: hit["distance"] for hit in r} for r in results]
        return found

    def grant_reading(self, user: str, password: str, names: Sequence[str], renew: bool) -> bool:
        """A user and a role of one name that read these collections. True if `password` was set.

        The user comes last, and goes again on a failure: nobody would ever learn its password.
        """
        if user not in self._call("list_roles"):
            self._call("create_role", user)
        for name in names:
            for privilege in ("Query", "Search"):
                self._call("grant_privilege", user, "Collection", privilege, name)
        if user in self._call("list_users"):
            # Without its role it was left by a run that failed before it showed the password.
            if not renew and user in self._call("describe_user", user).get("roles", ()):
                return False
            self._call("drop_user", user)
        try:
            self._call("create_user", user, password)
            self._call("grant_role", user, user)
        except BaseException:
            with suppress(Error):
                self._call("drop_user", user)
            raise
        return True

    def _values(self, records: Iterable[Mapping[str, str]]) -> dict[str, bytes]:
        try:
            return {row["key"]: zlib.decompress(base64.b64decode(row["value"])) for row in records}
        except (zlib.error, ValueError) as error:
            raise KnowledgeError(
                f"the knowledge base at {self._place} is damaged: a row cannot be read"
            ) from error


def batches(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


@contextmanager
def connect(url: str, token: str, lite_place: str | None = None) -> Iterator[Database]:
    place = lite_place or url.rpartition("@")[2]
    options = _LITE_OPTIONS if lite_place else {}
    with _failures(place):
        client = MilvusClient(
            url, token=token, timeout=_CONNECT_SECONDS, dedicated=True, grpc_options=options
        )
    try:
        yield Database(client, place, is_lite=lite_place is not None)
    finally:
        client.close()


@contextmanager
def open_lite(folder: Path, place: str | None = None) -> Iterator[Database]:
    """The caller sees to it that no other process has the folder open. Calls take turns."""
    from milvus_lite import MilvusLiteError
    from milvus_lite.adapter.grpc.server import start_server_in_thread

    try:
        server, engine, port = start_server_in_thread(str(folder), max_workers=1)
    except MilvusLiteError as error:
        raise KnowledgeError(f"cannot open {folder}: {error}") from error
    try:
        with connect(f"http://127.0.0.1:{port}", "", place or str(folder)) as database:
            yield database
    finally:
        server.stop(grace=None).wait()
        engine.close()

"""Short ways to put snapshots in a project's registry, and to see which one a review takes."""

import hashlib
import io
import zipfile

from cr_core.gitlab.snapshots import PACKAGE
from cr_core.knowledge.entry import Entry
from cr_core.knowledge.opener import Opener
from cr_core.knowledge.writer import open_writer
from kb_builder.store.working import working_store
from tests.servers.gitlab_packages import Pipeline, registry


def archive(files: dict) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, text in files.items():
            packed.writestr(name, text)
    return content.getvalue()


def put(shop, content: bytes, format=1, name=PACKAGE, **by):
    version = f"{format}.20260101T000000Z.{hashlib.sha256(content).hexdigest()}"
    return registry(shop.project).upload(name, version, "knowledge.zip", content, **by)


def marked(shop, mark: str, **by):
    return put(shop, archive({"mark": mark}), **by)


def taken(shop, settings):
    with Opener().snapshot(settings, shop.path) as folder:
        return folder and (folder / "mark").read_text()


def on_main(shop):
    return Pipeline(shop.project, "main", "refs/heads/main")


def on_merge_request(shop):
    return Pipeline(shop.project, "refs/merge-requests/1/head", "refs/heads/main")


def write(settings, project, text, purpose="write", scope=None):
    with (
        working_store(settings, project, purpose) as store,
        open_writer(store, scope or project) as writer,
    ):
        writer.replace([Entry(id=text, kind="standard", text=text)], "standard")


def written(settings, project):
    with working_store(settings, project, "read") as store, open_writer(store, project) as writer:
        return [entry.text for entry in writer.entries()]

"""Telling, without reading the diff, that a run would give the stored review again."""

from dataclasses import replace

from cr_core.errors import ModelError
from cr_core.hashing import digest
from cr_core.settings import Settings
from cr_job.domain.options import Options
from cr_job.engine.version import program_version
from cr_job.forges.gitlab.merge_request import Version
from cr_job.threads.ledger import Ledger


def inputs_hash(version: Version, settings: Settings, options: Options) -> str:
    """The three commits fix the diff, the code around it, and the team's rules and settings."""
    specs = [digest(path.read_bytes()) for path in options.specs]
    asked = replace(options, deadline=None, full=False)
    return digest(
        version.refs, version.target_branch, asked, specs, settings.model, program_version()
    )


def is_unchanged(ledger: Ledger, version: Version, settings: Settings, options: Options) -> bool:
    if options.full or not ledger.review or ledger.review.status != "complete":
        return False
    if ledger.skip_label.lower() in map(str.lower, version.labels):
        return False
    if ledger.inputs != inputs_hash(version, settings, options):
        return False
    is_named = options.models or settings.model
    return bool(is_named or not ledger.review.model) or _still_serves(settings, ledger.review.model)


def _still_serves(settings: Settings, name: str | None) -> bool:
    import asyncio

    from cr_core.llm.client import model_client

    async def served() -> str:
        async with model_client(settings) as client:
            return (await client.served()).name

    try:
        return asyncio.run(served()) == name
    except ModelError:
        return True  # a finished review stands while the server is down

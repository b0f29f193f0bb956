"""Reviews run inside the test process, for tests that need many.

The knowledge base is left out, and so is the overview unless `overview=True`.
"""

import asyncio

from cr_core.git.repository import Repository
from cr_core.gitlab.client import GitLab
from cr_core.settings import Settings
from cr_job.app.reviewer import CommandReviewer
from cr_job.domain.options import Options
from cr_job.engine.connect import connect_and_review
from cr_job.engine.knowledge.child_process import KnowledgeProcess
from cr_job.forges.gitlab.merge_request import MergeRequest
from cr_job.sources.git import branch_change
from cr_job.threads.sync import sync_review


def review_branch(repo, model, settings=None, **options):
    change = branch_change(Repository(repo.path), "main", "HEAD")
    settings = Settings(model_url=model.url, **(settings or {}))
    return asyncio.run(
        connect_and_review(change, settings, _options(options), KnowledgeProcess(settings))
    ).review


def review_mr(mr, model, folder=None, post=True, settings=None, **options):
    return asyncio.run(sync_mr(mr, model, folder, post, settings, **options))


async def sync_mr(mr, model, folder=None, post=True, settings=None, **options):
    return (await sync_result(mr, model, folder, post, settings, **options)).review


async def sync_result(mr, model, folder=None, post=True, settings=None, **options):
    """As the pipeline's job does, in `folder` (by default the project's own repository)."""
    server = mr.project.server
    given = {"gitlab_url": server.url, "gitlab_token": server.token, "model_url": model.url}
    settings = Settings(**given | (settings or {}))
    checkout = Repository.containing(folder or mr.project.repo.path)
    forge = MergeRequest(GitLab(settings), mr.project.id, mr.iid, checkout, may_fetch=True)
    with KnowledgeProcess(settings) as knowledge:
        reviewer = CommandReviewer(settings, _options(options), knowledge)
        return await sync_review(forge, reviewer, post=post, may_skip=True)


def _options(options):
    usual = {"project": "acme/shop/api", "use_knowledge": False, "overview": False}
    return Options(**usual | options)

"""Reviews run inside the test process, for tests that need many. The knowledge base is left out."""

import asyncio
from contextlib import chdir

from cr_core.git.repository import Repository
from cr_core.gitlab.client import GitLab
from cr_core.settings import Settings
from cr_job.domain.options import Options
from cr_job.engine.connect import connect_and_review
from cr_job.engine.knowledge.child_process import KnowledgeProcess
from cr_job.forges.gitlab.merge_request import MergeRequest
from cr_job.sources.git import branch_change
from cr_job.threads.sync import Job


def review_branch(repo, model, settings=None, **options):
    change = branch_change(Repository(repo.path), "main", "HEAD")
    settings = Settings(model_url=model.url, **(settings or {}))
    return asyncio.run(
        connect_and_review(change, settings, _options(options), KnowledgeProcess(settings))
    ).review


def review_mr(mr, model, folder=None, post=True, settings=None, **options):
    """As the pipeline's job does, in `folder` (by default the project's own repository)."""
    server = mr.project.server
    given = {"gitlab_url": server.url, "gitlab_token": server.token, "model_url": model.url}
    settings = Settings(**given | (settings or {}))
    with chdir(folder or mr.project.repo.path):
        request = MergeRequest(GitLab(settings), mr.project.id, mr.iid)
        return Job(request, settings, _options(options), post, in_pipeline=True).run()


def _options(options):
    return Options(**{"project": "acme/shop/api", "use_knowledge": False, **options})

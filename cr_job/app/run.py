"""From what the command line names to a finished review and its reports.

The imports inside functions keep httpx, python-gitlab, Jinja and the engine from the runs that do
not need them.
"""

import asyncio
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from cr_core.errors import Error, ExitCode, UsageError
from cr_core.git.project import current_project
from cr_core.git.repository import Repository
from cr_core.git.trees import WorkTree
from cr_core.llm.prompt import Prompt
from cr_core.policy.source import current_policy, layers_of
from cr_core.settings import Settings
from cr_core.text.control_characters import printable
from cr_job.app.ending import unfinished, with_chat_told
from cr_job.app.failure_language import failure_language, read_checkout
from cr_job.app.local_review import review_locally
from cr_job.app.reviewer import CommandReviewer
from cr_job.app.target import Target
from cr_job.domain.change import Change
from cr_job.domain.options import Options
from cr_job.domain.review import Review
from cr_job.domain.steps import SUPERSEDED
from cr_job.engine.knowledge.child_process import KnowledgeProcess
from cr_job.engine.new_review import new_review
from cr_job.engine.select.limits import TooLarge
from cr_job.forges.gitlab.urls import parse_url
from cr_job.render.outputs import Outputs
from cr_job.sources import git as local
from cr_job.sources.author.commits import author_change
from cr_job.sources.patch import patch_change
from cr_job.sources.paths import paths_change, root_of, with_files_sized
from cr_job.team.config import Config
from cr_job.team.layers import Team
from cr_job.threads.forge import Forge
from cr_job.threads.reading_time import read_in_time


def require_model(settings: Settings, options: Options) -> None:
    if options.use_model and not settings.model_url:
        raise UsageError(
            "set CR_MODEL_URL to the model server's URL, ending in /v1, "
            "or pass --no-model to run rules and the secret scan alone"
        )


def run_review(target: Target, settings: Settings, options: Options, outputs: Outputs) -> ExitCode:
    if settings.service_url and settings.ci.merge_request_iid and not target.is_named:
        from cr_job.app.service_review import review_by_service

        return review_by_service(target, settings, options, outputs)
    require_model(settings, options)
    notifies = bool(settings.webhook_url) and not (target.dry_run or target.staged)
    if notifies:
        from cr_job.render.chat import check_webhook

        check_webhook(settings)
    options = _with_project(target, settings, options)
    try:
        review, has_news = _review(target, settings, options)
    except UsageError:
        raise
    except Error as error:
        review, has_news = unfinished(options, str(error), _language(settings, options)), True
    except BaseException as error:
        is_interrupt = isinstance(error, KeyboardInterrupt)
        cause = "interrupted" if is_interrupt else "a bug; see the log"
        outputs.write(unfinished(options, cause, _language(settings, options)))
        raise
    if notifies and has_news:
        review = with_chat_told(review, settings)
    outputs.write(review)
    return review.exit_code


def print_prompts(target: Target, settings: Settings, options: Options) -> None:
    from cr_core.llm.client import model_client
    from cr_job.engine.pipeline import first_prompts

    options = _with_project(target, settings, options)
    forge = _forge(target, settings, options)

    async def gather(change: Change) -> list[Prompt]:
        async with model_client(settings) if settings.model_url else nullcontext() as client:
            with KnowledgeProcess(settings) as knowledge:
                return await first_prompts(
                    change, options, client, knowledge, settings.model_context
                )

    try:
        change = forge.change() if forge else _local_change(target, settings, options)
        prompts = asyncio.run(gather(change))
    except TooLarge as error:
        raise UsageError(str(error)) from error
    for index, prompt in enumerate(prompts, start=1):
        for message in prompt.messages:
            print(f"===== prompt {index} of {len(prompts)}: {message['role']} =====")
            print(printable(message["content"]))


def _review(target: Target, settings: Settings, options: Options) -> tuple[Review, bool]:
    """The review, and whether there is anything in it that people have not been told."""
    if forge := _forge(target, settings, options):
        return _review_mr(forge, target, settings, options)
    change = _local_change(target, settings, options)
    with KnowledgeProcess(settings) as knowledge:
        reviewer = CommandReviewer(settings, replace(options, as_cache=True), knowledge)
        return asyncio.run(review_locally(change, reviewer)), True


def _review_mr(
    forge: Forge, target: Target, settings: Settings, options: Options
) -> tuple[Review, bool]:
    from cr_job.threads.sync import sync_review

    in_pipeline, version = not target.mr, forge.version
    if in_pipeline and _pipeline_head(settings) not in (None, version.head_sha):
        change = Change([], title=version.title, url=version.url)
        config = Config(language=_language(settings, options))
        return new_review(change, config, options, []).failed("publish", SUPERSEDED), False
    if forge.project_path.lower() == options.project.lower():  # --project may name another
        options = replace(options, project_id=forge.project_id)
    post = (target.post or in_pipeline) and not target.dry_run
    with KnowledgeProcess(settings) as knowledge:
        reviewer = CommandReviewer(settings, options, knowledge)
        result = asyncio.run(sync_review(forge, reviewer, post=post, may_skip=in_pipeline))
    return result.review, result.has_news


def _language(settings: Settings, options: Options) -> str:
    return failure_language(settings, options.project, read_checkout)


def _pipeline_head(settings: Settings) -> str | None:
    """In a merged-results pipeline or a merge train, CI_COMMIT_SHA is a temporary merge."""
    ci = settings.ci
    is_detached = ci.merge_request_event_type == "detached"
    return ci.merge_request_source_branch_sha or (ci.commit_sha if is_detached else None)


def _with_project(target: Target, settings: Settings, options: Options) -> Options:
    options = replace(options, finds_team_knowledge=settings.ci.project_path is None)
    if options.project:
        return options
    if target.mr and settings.server_url:
        return replace(options, project=parse_url(target.mr, settings.server_url)[0])
    folder = root_of(target.paths) if target.paths else None
    return replace(options, project=current_project(settings, folder))


def _forge(target: Target, settings: Settings, options: Options) -> Forge | None:
    """The merge request to review, or None for a local change."""
    ci = settings.ci
    if not target.mr and (target.is_named or ci.merge_request_iid is None):
        if target.post:
            raise UsageError("--post needs --mr")
        return None
    from cr_core.gitlab.client import GitLab
    from cr_core.runtime.patience import USUAL_SECONDS
    from cr_job.forges.gitlab.merge_request import MergeRequest

    # Posting comes after the model's deadline, so GitLab is waited for beyond it.
    limit = ci.last_moment() or (options.deadline and options.deadline + USUAL_SECONDS)
    gitlab, checkout = GitLab(settings, deadline=limit), Repository.containing(Path.cwd())
    project: str | int
    if target.mr:
        project, iid = parse_url(target.mr, gitlab.url)
    else:  # a fork's pipeline runs in the fork, and the merge request is in the parent
        project = ci.merge_request_project_id or current_project(settings)
        iid = ci.merge_request_iid or 0
    read = partial(MergeRequest, gitlab, project, iid, checkout, may_fetch=not target.mr)
    return asyncio.run(read_in_time(options, read))


def _local_change(target: Target, settings: Settings, options: Options) -> Change:
    change = _named_change(target, settings)
    change = replace(change, layers=layers_of(current_policy(settings), options.project))
    return with_files_sized(change, Team.of(change).config) if target.paths else change


def _named_change(target: Target, settings: Settings) -> Change:
    if target.paths:
        return paths_change(target.paths)
    if target.diff:
        return patch_change(target.diff, WorkTree.here())
    repository = local.repository_at(Path.cwd())
    if target.base:
        return local.branch_change(repository, target.base, target.head or "HEAD")
    if target.commit:
        return local.commit_change(repository, target.commit)
    if target.staged:
        return local.staged_change(repository)
    if target.author and target.since:
        return author_change(repository, target.author, target.since, target.until)
    return local.working_change(repository, settings.ci.default_branch)

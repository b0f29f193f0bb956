"""From what the command line names to a finished review and its reports."""

from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from cr_core.errors import Error, ExitCode, UsageError
from cr_core.git.project import current_project
from cr_core.llm.prompt import Prompt
from cr_core.settings import Settings
from cr_core.text.control_characters import printable
from cr_job.domain.change import Change
from cr_job.domain.options import Options, Target
from cr_job.domain.review import Review
from cr_job.engine.new_review import new_review
from cr_job.engine.select.limits import TooLarge
from cr_job.render.outputs import Outputs
from cr_job.sources import git as local
from cr_job.team.config import Config

if TYPE_CHECKING:
    from cr_job.threads.sync import Job


def require_model(settings: Settings, options: Options) -> None:
    if options.use_model and not settings.model_url:
        raise UsageError(
            "set CR_MODEL_URL to the model server's URL, ending in /v1, "
            "or pass --no-model to run rules and the secret scan alone"
        )


def run_review(target: Target, settings: Settings, options: Options, outputs: Outputs) -> ExitCode:
    require_model(settings, options)
    notifies = bool(settings.webhook_url) and not (target.dry_run or target.staged)
    if notifies:
        from cr_job.render.chat import check_webhook, notify

        check_webhook(settings)
    options = _with_project(target, settings, options)
    try:
        review, is_news = _review(target, settings, options)
    except UsageError:
        raise
    except Error as error:
        review, is_news = _unfinished(options, str(error)), True
    except BaseException as error:
        is_interrupt = isinstance(error, KeyboardInterrupt)
        outputs.write(_unfinished(options, "interrupted" if is_interrupt else "a bug; see the log"))
        raise
    if notifies and is_news and (step := notify(review, settings)):
        review = review.model_copy(update={"steps": [*review.steps, step]})
    outputs.write(review)
    return review.exit_code


def print_prompts(target: Target, settings: Settings, options: Options) -> None:
    import asyncio

    from cr_core.llm.client import model_client
    from cr_job.engine.knowledge.child_process import KnowledgeProcess
    from cr_job.engine.pipeline import first_prompts

    options = _with_project(target, settings, options)
    job = _job(target, settings, options)

    async def gather(change: Change) -> list[Prompt]:
        async with model_client(settings) if settings.model_url else nullcontext() as client:
            with KnowledgeProcess(settings) as knowledge:
                return await first_prompts(
                    change, options, client, knowledge, settings.model_context
                )

    try:
        prompts = asyncio.run(gather(job.change() if job else _change(target, settings)))
    except TooLarge as error:
        raise UsageError(str(error)) from error
    for index, prompt in enumerate(prompts, start=1):
        for message in prompt.messages:
            print(f"===== prompt {index} of {len(prompts)}: {message['role']} =====")
            print(printable(message["content"]))


def _review(target: Target, settings: Settings, options: Options) -> tuple[Review, bool]:
    """The review, and whether there is anything in it that people have not been told."""
    if job := _job(target, settings, options):
        return job.run(), job.has_news
    from cr_job.app.local_review import review_locally

    return review_locally(
        _change(target, settings), settings, replace(options, as_cache=True)
    ), True


def _with_project(target: Target, settings: Settings, options: Options) -> Options:
    if options.project:
        return options
    if target.mr and settings.server_url:
        from cr_job.forges.gitlab.merge_request import parse_url

        return replace(options, project=parse_url(target.mr, settings.server_url)[0])
    return replace(options, project=current_project(settings))


def _job(target: Target, settings: Settings, options: Options) -> "Job | None":
    ci = settings.ci
    if not target.mr and (target.is_named or ci.merge_request_iid is None):
        if target.post:
            raise UsageError("--post needs --mr")
        return None
    from cr_core.gitlab.client import GitLab
    from cr_job.forges.gitlab.merge_request import MergeRequest, parse_url
    from cr_job.threads.sync import Job

    gitlab = GitLab(settings)
    if target.mr:
        mr = MergeRequest(gitlab, *parse_url(target.mr, gitlab.url))
    else:
        # A fork's pipeline runs in the fork, and the merge request is in the parent.
        project = ci.merge_request_project_id or current_project(settings)
        mr = MergeRequest(gitlab, project, ci.merge_request_iid or 0)
    post = (target.post or not target.mr) and not target.dry_run
    return Job(mr, settings, options, post, in_pipeline=not target.mr)


def _change(target: Target, settings: Settings) -> Change:
    if target.diff:
        return local.patch_change(target.diff)
    repository = local.current_repository()
    if target.base:
        return local.branch_change(repository, target.base, target.head or "HEAD")
    if target.commit:
        return local.commit_change(repository, target.commit)
    if target.staged:
        return local.staged_change(repository)
    if target.author and target.since:
        from cr_job.sources.author.commits import author_change

        return author_change(repository, target.author, target.since, target.until)
    return local.working_change(repository, settings.ci.default_branch)


def _unfinished(options: Options, cause: str) -> Review:
    config = Config(fail_on=options.fail_on or "never")
    return new_review(Change([]), config, options, []).failed("review", cause)

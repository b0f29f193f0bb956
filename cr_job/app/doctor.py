"""Checks of everything that a review needs."""

import asyncio
import re
import time
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from functools import partial
from typing import Literal, NamedTuple

from cr_core.errors import Error, ExitCode
from cr_core.gitlab.client import REPORTER, TOKEN_HELP, GitLab, project_route
from cr_core.knowledge.reader import open_knowledge
from cr_core.llm.client import model_client
from cr_core.llm.prompt import Prompt
from cr_core.policy.layer import Layer
from cr_core.policy.source import current_policy, layers_of
from cr_core.settings import Settings
from cr_job.app.doctor_settings import origins
from cr_job.app.project_files import files_of
from cr_job.engine.model.answers import Verification
from cr_job.engine.model.budget import Budget
from cr_job.engine.team_files import read_team_files
from cr_job.forges.gitlab.token import POSTING_SCOPES, token_details
from cr_job.sources.git import net_files
from cr_job.team.layers import Team

OLDEST_GITLAB, FIRST_WITH_COMPONENTS = (15, 4), (17, 0)
EXPIRY_WARNING_DAYS = 30
STALE_DAYS = 14
COMFORTABLE_CONTEXT = 16_384
_SAMPLE_DIFF = "--- a/a.py\n+++ b/a.py\n@@ -0,0 +1 @@\n+mean = sum(items) / len(items)\n"
# Long enough to fill the largest block of a prefix cache several times.
_PROBE = Prompt(
    "You check claims about code.\n" + "".join(f"Line {n} is empty.\n" for n in range(120)),
    "Claim: `x = 1 / 0` raises an error in Python. Answer in JSON with a `verdict`: confirmed, "
    "refuted or unsure. Keep every text to five words, and every list empty.",
)


class Check(NamedTuple):
    status: Literal["ok", "warn", "FAIL"]
    text: str
    fix: str = ""
    exit_code: ExitCode = ExitCode.OK


Areas = dict[str, tuple[Callable[[], Iterator[Check]], str]]  # with what to do if one raises


def examine(areas: Areas) -> Iterator[tuple[str, Check]]:
    for area, (checks, fix) in areas.items():
        try:
            yield from ((area, check) for check in checks())
        except Error as error:
            yield area, Check("FAIL", str(error), fix, error.exit_code)


def review_areas(settings: Settings, project: str) -> Areas:
    layers: list[Layer] = []  # the policy's, once they are known to be valid
    areas: dict[str, tuple[Callable[[Settings, str], Iterator[Check]], str]] = {
        "token": (_token, "check CR_GITLAB_URL and CR_GITLAB_TOKEN (docs/gitlab-setup.md)"),
        "model": (_model, "check CR_MODEL_URL, and that the server is up (docs/models.md)"),
        "knowledge": (_knowledge, "check CR_KB and CR_EMBEDDING_MODEL (docs/knowledge-base.md)"),
        "policy": (partial(_policy, layers), "check CR_POLICY and its files (docs/policy.md)"),
        ".review": (
            partial(_team_files, layers),
            "correct that file (docs/configuration.md, docs/rules.md)",
        ),
    }
    return {area: (partial(run, settings, project), fix) for area, (run, fix) in areas.items()}


def _token(settings: Settings, project: str) -> Iterator[Check]:
    if not (settings.server_url or settings.gitlab_token):
        fix = "to review merge requests, set CR_GITLAB_URL and CR_GITLAB_TOKEN"
        yield Check("warn", "no GitLab is set, so only local changes can be reviewed", fix)
        return
    gitlab = GitLab(settings, deadline=time.monotonic())  # an outage is a result here
    user = gitlab.get("/user")
    yield Check("ok", f"{gitlab.url} knows it as {user['username']}")
    yield _version(gitlab)
    if token := token_details(gitlab):
        if enough := POSTING_SCOPES & set(token["scopes"]):
            yield Check("ok", f"it has the {min(enough)} scope")
        else:
            scopes = ", ".join(token["scopes"])
            yield Check("FAIL", f"its scopes ({scopes}) cannot post", TOKEN_HELP, ExitCode.USAGE)
        if expiry := token.get("expires_at"):
            is_near = (date.fromisoformat(expiry[:10]) - date.today()).days < EXPIRY_WARNING_DAYS
            fix = "rotate it, which keeps its user and so its ledgers" * is_near
            yield Check("warn" if is_near else "ok", f"it expires on {expiry}", fix)
    else:
        yield Check("warn", "this GitLab does not tell a token's scope and expiry")
    if gitlab.find(project_route(project)) is None:
        fix = "give --project GROUP/NAME, or add the token's user to the project"
        yield Check("FAIL", f"it cannot see the project {project}", fix, ExitCode.USAGE)
    elif gitlab.is_member(project, user["id"]):
        yield Check("ok", f"its role in {project} is Reporter or higher")
    else:
        fix = f"give {user['username']} the Reporter role (access level {REPORTER})"
        yield Check("FAIL", f"its role in {project} is too low", fix, ExitCode.USAGE)


def _version(gitlab: GitLab) -> Check:
    name = gitlab.get("/version")["version"]
    version = tuple(map(int, re.findall(r"\d+", name)[:2]))
    if version < OLDEST_GITLAB:
        fix = "upgrade it to {}.{} or later".format(*OLDEST_GITLAB)
        return Check("FAIL", f"GitLab {name} is too old", fix, ExitCode.USAGE)
    if version < FIRST_WITH_COMPONENTS:
        return Check("ok", f"this is GitLab {name}: use the plain include, not the component")
    return Check("ok", f"this is GitLab {name}")


def _model(settings: Settings, project: str) -> Iterator[Check]:
    async def probe() -> list[Check]:
        async with model_client(settings, deadline=time.monotonic()) as client:
            model, started = await client.served(), time.monotonic()
            room = Budget(model.context, "standard", client.thinks).answer
            await client.ask(model, _PROBE, Verification, room, thinking=client.thinks)
            seconds, cached = time.monotonic() - started, client.usage.cached_tokens
            await client.ask(model, _PROBE, Verification, room, thinking=client.thinks)
            cached = client.usage.cached_tokens - cached
        size = f"its context is {model.context:,} tokens"
        return [
            Check("ok", f"{model.name} gave a schema-bound answer in {seconds:.1f} s"),
            Check("ok", size)
            if model.context >= COMFORTABLE_CONTEXT
            else Check("warn", f"{size}, so it sees less at once", "raise --max-model-len"),
            Check("ok", f"its prefix cache held {cached} tokens of a repeated prompt")
            if cached
            else Check(
                "warn",
                "it reports no prefix-cache hit for a repeated prompt",
                "for vLLM, pass --enable-prompt-tokens-details and leave prefix caching on",
            ),
        ]

    yield from asyncio.run(probe())


def _knowledge(settings: Settings, project: str) -> Iterator[Check]:
    with open_knowledge(settings, project) as knowledge:
        facts = knowledge.facts()
        knowledge.search([net_files(_SAMPLE_DIFF)], 1)  # fails if the embedding models differ
    own, shared = sum(facts.counts.values()), sum(facts.shared_counts.values())
    if own or shared:
        yield Check("ok", f"a search works with {facts.embedding_model}")
    counts = f"{own:,} entries of {project} and {shared:,} shared"
    for group, total in facts.group_totals.items():
        yield Check("ok", f"entries shared by the group {group}: {total:,}")
    if not own or not facts.written_at:
        yield Check("warn", counts, "run `kb-builder refresh` to learn from the team's reviews")
    else:
        age = (datetime.now(UTC) - facts.written_at).days
        fix = "check that the nightly refresh still runs" * (age > STALE_DAYS)
        yield Check("warn" if fix else "ok", f"{counts}, last changed {age} days ago", fix)


def _policy(valid: list[Layer], settings: Settings, project: str) -> Iterator[Check]:
    if policy := current_policy(settings, _impatient(settings)):
        layers = layers_of(policy, project)
        read_team_files(Team.merged(layers))
        valid += layers
        names = ", then ".join(layer.folder or "the company's" for layer in layers)
        yield Check("ok", f"{policy.name} at {policy.revision[:8]}; {project} gets {names}")
        if project == "local" and policy.layout().groups[1:]:
            fix = "give --project GROUP/NAME, or add a git remote"
            yield Check("warn", "the project is unknown, so no group's folder applies", fix)


def _team_files(layers: list[Layer], settings: Settings, project: str) -> Iterator[Check]:
    team = Team.merged((*layers, Layer(files_of(settings, project))))
    config, files = team.config, read_team_files(team)
    counts = f"{len(files.rules.rules)} rules, {len(files.accepted)} accepted designs"
    if settings.policy and not layers:
        yield Check("warn", "it is valid, but what is in force depends on the policy")
        return
    yield Check("ok", f"valid: {counts}, language {config.language}, fail_on {config.fail_on}")
    yield from (Check("ok", text) for text in origins(team, files))
    for refusal in files.rules.refusals:
        yield Check("warn", refusal.text("en"), "take it out, or ask for the lock to be lifted")


def _impatient(settings: Settings) -> GitLab | None:
    can_ask = settings.server_url and settings.gitlab_token
    return GitLab(settings, deadline=time.monotonic()) if can_ask else None

"""All that the stages of one review share."""

from dataclasses import dataclass, field

from cr_job.domain.change import Change
from cr_job.domain.options import Options
from cr_job.domain.steps import Steps
from cr_job.engine.knowledge.client import KnowledgeClient
from cr_job.engine.select.files import Selector
from cr_job.rules import RuleSet
from cr_job.team.accepted import Accepted
from cr_job.team.config import Config
from cr_job.team.standards import WrittenFile


@dataclass(frozen=True)
class ReviewInputs:
    change: Change
    config: Config  # with the command line's overrides
    options: Options
    rules: RuleSet
    accepted: list[Accepted]
    written: list[WrittenFile]  # standards and curated comments
    guidelines: dict[str, str]  # by path
    selector: Selector
    knowledge: KnowledgeClient
    steps: Steps
    # Those of the changed files, once they are scanned: blanked in every other file too.
    secret_values: set[str] = field(default_factory=set, repr=False)

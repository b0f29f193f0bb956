"""How a run ends, for the command and the service alike."""

from cr_core.settings import Settings
from cr_job.domain.change import Change
from cr_job.domain.options import Options
from cr_job.domain.review import Review
from cr_job.engine.new_review import new_review
from cr_job.team.config import Config


def unfinished(options: Options, cause: str, language: str = "en") -> Review:
    config = Config(language=language, fail_on=options.fail_on or "never")
    return new_review(Change([]), config, options, []).failed("review", cause)


def with_chat_told(review: Review, settings: Settings) -> Review:
    """Tells the team's chat, if there is a webhook, and records how that went."""
    if not settings.webhook_url:
        return review
    from cr_job.render.chat import notify  # httpx, which most runs need not load

    step = notify(review, settings)
    return review.model_copy(update={"steps": [*review.steps, step]}) if step else review

"""Instructions for a coding assistant that is to deal with the findings."""

from cr_core.text.control_characters import visible
from cr_job.domain.review import Review
from cr_job.render.summary import outcome
from cr_job.render.templating import environment
from cr_job.text.markdown import fenced
from cr_job.text.wording import Wording


def render(review: Review) -> str:
    templates = environment(fenced=lambda text: fenced(visible(text)))
    verdict = outcome(review.model_copy(update={"language": "en"}))
    return templates.get_template("fix_prompt.md").render(
        review=review, outcome=verdict, say=Wording("en")
    )

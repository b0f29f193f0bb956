"""What the reviews of one merge request have cost. The ledger adds it up, and reports read it."""

from pydantic import BaseModel, ConfigDict

from cr_core.llm.usage import Usage


class Spent(BaseModel):
    model_config = ConfigDict(frozen=True)

    runs: int = 0  # that were timed
    seconds: float = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def with_tokens(self, usage: Usage) -> "Spent":
        prompt = self.prompt_tokens + usage.prompt_tokens
        completion = self.completion_tokens + usage.completion_tokens
        return self.model_copy(update={"prompt_tokens": prompt, "completion_tokens": completion})

    def with_run(self, seconds: float, usage: Usage) -> "Spent":
        timed = {"runs": self.runs + 1, "seconds": round(self.seconds + seconds, 2)}
        return self.model_copy(update=timed).with_tokens(usage)

    def or_at_least(self, last_run: Usage | None) -> "Spent":
        """A ledger of an earlier release has only the tokens of its last run."""
        return self if self.runs or not last_run else self.with_tokens(last_run)

"""How a prompt's tokens are shared out, and how often the model may ask for more code."""

from dataclasses import dataclass

from cr_job.domain.options import Depth

MAX_DIFF_TOKENS = 9_000  # mid-sized models miss more as a prompt grows


@dataclass(frozen=True)
class Budget:
    context: int
    depth: Depth
    thinking: bool = False

    @property
    def answer(self) -> int:
        if self.thinking:
            return min(16_384, self.context * 2 // 5)
        return min(4096, self.context // 4)

    @property
    def later_answer(self) -> int:
        """The least room for the answer to a question that extends the first one."""
        return self.answer // (2 if self.thinking else 4)

    @property
    def finder_rounds(self) -> int:
        return {"fast": 0, "standard": 1, "deep": 3}[self.depth]

    @property
    def verifier_rounds(self) -> int:
        return {"fast": 0, "standard": 1, "deep": 2}[self.depth]

    @property
    def check_questions(self) -> int:
        """For one unit."""
        return {"fast": 0, "standard": 4, "deep": 8}[self.depth]

    def share(self, most: int) -> int:
        """An allowance of `most` tokens, less in proportion where the context is under 20k."""
        tokens = most * (2 if self.depth == "deep" else 1)
        return min(tokens, tokens * self.context // (40_000 if self.depth == "deep" else 20_000))

    @property
    def notes(self) -> int:
        return max(self.share(800), 400)

    @property
    def in_place(self) -> int:
        return 0 if self.depth == "fast" else self.share(2500)

    @property
    def related(self) -> int:
        return 0 if self.depth == "fast" else self.share(1200)

    @property
    def look_ups(self) -> int:
        """For one round."""
        return self.share(2000)

    @property
    def verifier_look_ups(self) -> int:
        return self.share(1000)

    @property
    def playbook(self) -> int:
        """For one question."""
        return self.share(3000)

    @property
    def trace(self) -> int:
        return self.share(900)

    def diff(self, fixed: int) -> int:
        """What is left for the diff, beside `fixed` tokens that every prompt has."""
        left = self.context - self.answer - fixed - self.notes - self.in_place - self.related
        return max(self.context // 16, min(MAX_DIFF_TOKENS, left))

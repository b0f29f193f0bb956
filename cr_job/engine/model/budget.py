"""How a prompt's tokens are shared out."""

from dataclasses import dataclass

from cr_job.domain.options import Depth

MAX_DIFF_TOKENS = 9_000  # mid-sized models miss more as a prompt grows
VERDICT_TOKENS = 400


@dataclass(frozen=True)
class Budget:
    context: int
    depth: Depth

    @property
    def answer(self) -> int:
        return min(4096, self.context // 4)

    @property
    def prompt(self) -> int:
        return self.context - self.answer

    def share(self, most: int) -> int:
        """An allowance of `most` tokens, less in proportion where the context is under 20k."""
        tokens = most * (2 if self.depth == "deep" else 1)
        return min(tokens, tokens * self.context // (40_000 if self.depth == "deep" else 20_000))

    @property
    def notes(self) -> int:
        return max(self.share(800), 400)

    @property
    def surroundings(self) -> int:
        return 0 if self.depth == "fast" else self.share(1400)

    @property
    def trace(self) -> int:
        return self.share(900)

    def diff(self, fixed: int) -> int:
        """What is left for the diff, beside `fixed` tokens that every prompt has."""
        left = self.prompt - fixed - self.notes - self.surroundings
        return max(self.context // 16, min(MAX_DIFF_TOKENS, left))

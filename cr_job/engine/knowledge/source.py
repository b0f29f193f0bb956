"""What a review needs of whoever holds the knowledge base open."""

from typing import Any, Protocol

from cr_job.domain.options import Options


class KnowledgeSource(Protocol):
    def open(self, options: Options) -> None:
        """Starts to open the project's knowledge. A failure is raised by the next call."""

    def call(self, method: str, *arguments: object) -> Any:
        """The result of that method of cr_core.knowledge.reader.Knowledge. It may block."""

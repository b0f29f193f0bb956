"""The failures that both commands expect, and the exit code of each."""

from enum import Enum, IntEnum, auto
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from pydantic import ValidationError


class ExitCode(IntEnum):
    OK = 0
    GATE_TRIPPED = 1
    USAGE = 2
    INCOMPLETE = 3


class Setback(Enum):
    """Why a request that failed may succeed if sent again. runtime/patience.py decides when."""

    BUSY = auto()  # the server, or its gateway, says to come back later
    AWAY = auto()  # nothing answers: a restart, or a wrong address
    DROPPED = auto()  # the connection broke: a restart, or a request that the server cannot bear
    FAILED = auto()  # an error or a timeout that is likely to be this request's own


class Error(Exception):
    """A failure whose message tells the user the cause."""

    exit_code = ExitCode.INCOMPLETE
    setback: Setback | None = None
    retry_after = 0.0  # the seconds that the server asked for

    def after(self, setback: Setback | None, retry_after: float = 0.0) -> Self:
        self.setback, self.retry_after = setback, retry_after
        return self


class UsageError(Error):
    """Wrong usage, settings, credentials or input files."""

    exit_code = ExitCode.USAGE


class TokenError(UsageError):
    """GitLab refused the token."""


class GitError(Error):
    pass


class KnowledgeError(Error):
    pass


class ModelError(Error):
    pass


class ForgeError(Error):
    """A request to the code host failed. A write may have been saved all the same."""

    is_gone = False  # what it names does not exist
    is_invalid = False  # its content was refused


class GitLabError(ForgeError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status  # None: no answer came
        self.is_gone, self.is_invalid = status == 404, status in (400, 413, 422)


def refuse_untrusted(error: Exception, url: str) -> None:
    """Raise if a connection failed for a certificate, which trying again cannot mend."""
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        raise UsageError(
            f"the certificate of {url} is not trusted ({error}); "
            "set SSL_CERT_FILE to a PEM file that holds its authority"
        ) from error


def explain(error: "ValidationError") -> str:
    """Each invalid field and its cause, without the value, which may be a secret."""
    causes = []
    for problem in error.errors():
        field = ".".join(map(str, problem["loc"]))
        cause = problem["msg"].removeprefix("Value error, ")
        causes.append(f"{field}: {cause}" if field else cause)
    return "; ".join(causes)

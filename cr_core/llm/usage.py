"""What a run cost on the model server."""

from pydantic import BaseModel


class Usage(BaseModel):
    requests: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0  # prompt tokens that the server's prefix cache already held
    completion_tokens: int = 0
    reused_answers: int = 0  # questions answered from the local cache
    reused_tokens: int = 0  # what those cost when they were asked

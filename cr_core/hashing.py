"""Short hashes that stay the same between runs and releases."""

import hashlib


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:16]

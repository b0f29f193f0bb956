"""What a file's path says about it."""

import re

_MACHINE_MADE = {
    "a lock file": re.compile(
        r"(?:^|/)(?:[^/]+\.lock|[^/]+\.lockfile|package-lock\.json|npm-shrinkwrap\.json"
        r"|pnpm-lock\.yaml|go\.sum|go\.work\.sum|packages\.lock\.json|\.terraform\.lock\.hcl)$"
    ),
    "vendored": re.compile(
        r"(?:^|/)(?:node_modules|bower_components|third[_-]?party)/|^vendor/"
        r"|/vendor/[\w-]+\.[\w.]+/"  # Go's, by host; any other may be the product's own code
    ),
    "generated": re.compile(
        r"(?:\.min\.(?:js|css)|\.(?:js|css)\.map|\.pb\.(?:go|cc|h)|_pb2(?:_grpc)?\.pyi?"
        r"|\.pb\.gw\.go|\.g\.dart|\.[Dd]esigner\.cs|\.snap|\.pbxproj)$"
    ),
    "an image": re.compile(r"\.(?:svg|eps|drawio)$", re.IGNORECASE),
}
_TEST = re.compile(
    r"(?:^|/)(?:tests?|testdata|__tests__|fixtures?)/|^(?:spec|examples?)/|(?:^|/)test_[^/]*$"
    r"|[_.](?:test|spec)\.\w+$|Tests?\.\w+$"
)
_PROSE = re.compile(r"\.(?:md|rst|txt|adoc|po)$|(?:^|/)docs?/", re.IGNORECASE)
_SENSITIVE = re.compile(
    r"auth|login|secur|crypt|permission|token|session|pay|billing|refund|order|account|ledger"
    r"|migrat|sql|transaction|lock|admin",
    re.IGNORECASE,
)


def machine_made(path: str) -> str | None:
    """Why nobody would review this file, if so."""
    return next((kind for kind, pattern in _MACHINE_MADE.items() if pattern.search(path)), None)


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def risk(path: str) -> int:
    """From 0 for prose to 3 for code about money, identity or stored data."""
    if _PROSE.search(path):
        return 0
    if is_test(path):
        return 1
    return 3 if _SENSITIVE.search(path) else 2

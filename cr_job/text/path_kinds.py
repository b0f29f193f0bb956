"""What a file's path says about it."""

import re
from pathlib import PurePosixPath

from cr_core.text.languages import LANGUAGES

_MACHINE_MADE = {
    "a lock file": re.compile(
        r"(?:^|/)(?:[^/]+\.lock|[^/]+\.lockfile|package-lock\.json|npm-shrinkwrap\.json"
        r"|pnpm-lock\.yaml|go\.sum|go\.work\.sum|packages\.lock\.json|\.terraform\.lock\.hcl)$"
    ),
    "vendored": re.compile(
        # Deeper down, `vendor` and `thirdparty` often hold a product's own calls to other firms.
        r"(?:^|/)(?:node_modules|bower_components)/|^(?:vendor|third[_-]?party)/"
        r"|/vendor/[\w-]+\.[\w.]+/"  # Go's, by host
    ),
    "generated": re.compile(
        r"(?:\.min\.(?:js|css)|\.(?:js|css)\.map|\.pb\.(?:go|cc|h)|_pb2(?:_grpc)?\.pyi?"
        r"|\.pb\.gw\.go|\.g\.dart|\.[Dd]esigner\.cs|\.snap|\.pbxproj)$"
    ),
    "an image": re.compile(r"\.(?:svg|eps|drawio)$", re.IGNORECASE),
}
_SOURCE_SUFFIXES = {
    *(s for name, one in LANGUAGES.items() if name != "markdown" for s in one.suffixes.split()),
    *("sql", "ps1", "psm1", "bat", "cmd", "vb", "vbs", "pl", "pm", "groovy", "gradle", "tf"),
    *("jsp", "asp", "aspx", "cshtml", "mm", "pas", "css", "html"),
}
_MEDIA = re.compile(
    r"\.(?:png|jpe?g|gif|webp|bmp|ico|tiff?|psd|mp[34]|wav|ogg|webm|mov|avi|[ot]tf|woff2?|eot|pdf"
    r"|(?:doc|xls|ppt)x?|zip|[jwa]ar|apk|t?gz|bz2|xz|7z|rar|class|so|dll|exe|onnx)$",
    re.IGNORECASE,
)
_MINIFIED_LINE_CHARS = 110  # on average, as GitHub's linguist has it
_TEST = re.compile(
    r"(?:^|/)(?:tests?|testdata|__tests__|fixtures?)/|^(?:spec|examples?)/|(?:^|/)test_[^/]*$"
    r"|[_.](?:test|spec)\.\w+$|Tests?\.\w+$"
    # .NET's projects. Without a dot only known kinds, as `LabTests` or `ABTest` is a product's.
    r"|(?:^|[/.])(?:Unit|Integration|Functional)?Tests?(?:\.[\w.]+)?/|\.(?:\w+Tests|Specs)/"
    r"|(?:^|/)src/(?:[a-z]\w*Test|testFixtures)/(?:kotlin|java|resources)/"  # Gradle's source sets
    r"|Cest\.php$|\.phpt$|(?:^|[/_])tests\.rs$|(?:^|/)benches/.*\.rs$"
)
# Other text files, such as requirements.txt and CMakeLists.txt, are read by programs.
_DOCUMENT = re.compile(
    r"\.(?:mdx?|markdown|rst|adoc|po)$"
    r"|(?:^|/)(?:docs?/(?!.*requirements).*|readme|change(?:s|log)|license)\.(?:txt|html?)$",
    re.IGNORECASE,
)
_DOCS_FOLDER = re.compile(r"(?:^|/)docs?/", re.IGNORECASE)
_SENSITIVE = re.compile(
    r"auth|login|secur|crypt|permission|token|session|pay|billing|refund|order|account|ledger"
    r"|migrat|sql|transaction|lock|admin",
    re.IGNORECASE,
)


def machine_made(path: str) -> str | None:
    """Why nobody would review this file, if so."""
    return next((kind for kind, pattern in _MACHINE_MADE.items() if pattern.search(path)), None)


def reads_as_generated(path: str, text: str) -> bool:
    """Whether source that is named like generated code bears that out."""
    if ".min." in PurePosixPath(path).name:
        return len(text) / (text.rstrip().count("\n") + 1) > _MINIFIED_LINE_CHARS
    return path.endswith(".pyi") or "generated" in text.lower()  # a stub is never run


def is_source(path: str) -> bool:
    return PurePosixPath(path).suffix[1:].lower() in _SOURCE_SUFFIXES


def is_media(path: str) -> bool:
    """Pictures, sound, fonts, archives and compiled code."""
    return bool(_MEDIA.search(path))


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_document(path: str) -> bool:
    return bool(_DOCUMENT.search(path))


def risk(path: str) -> int:
    """From 0 for prose to 3 for code about money, identity or stored data."""
    if is_document(path) or _DOCS_FOLDER.search(path):
        return 0
    if is_test(path):
        return 1
    return 3 if _SENSITIVE.search(path) else 2

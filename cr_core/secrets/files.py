"""What a file's path says about the secrets in it."""

import re
from typing import Literal

from cr_core.text.languages import LANGUAGE_NAMED

# In code a word without quotes is a variable; in settings and scripts it is a value.
Syntax = Literal["code", "settings", "script", "rows", "translations", "text", "unknown"]

_SECRET = re.compile(
    r"(?:^|/)(?:\.env(?:\.(?!example$|sample$|template$|dist$)[\w.-]+)?|[^/]+\.env|\.envrc"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|\.netrc|\.pgpass|\.pypirc|\.npmrc|\.htpasswd|\.git-credentials"
    r"|credentials(?:\.json)?|secrets?\.(?:ya?ml|json|toml|properties)|kubeconfig"
    r"|[^/]+\.(?:pem|key|p12|pfx|jks|keystore|ppk|tfstate))$",
    re.IGNORECASE,
)
_SYNTAXES: dict[Syntax, re.Pattern[str]] = {
    "translations": re.compile(
        r"(?:^|/)(?:locales?|locali[sz]ations?|i18n|l10n|langs?|languages|translations?|values-[\w-]+)/"
        r"|(?:messages|labels|strings|bundle|text)(?:[_.-][\w-]+)?\.(?:properties|xml|ya?ml|json)$"
        r"|\.(?:pot?|resx|xlf|xliff|arb|strings)$"
        r"|/(?:en|zh|de|fr|es|pt|ja|ko|ru|it|nl|pl|tr|vi)(?:[_-][a-z]{2,4})?\.\w+$"
    ),
    "script": re.compile(r"\.(?:sh|bash|zsh|ksh|bat|cmd|mk)$|(?:^|/)(?:makefile|dockerfile[^/]*)$"),
    "settings": re.compile(
        r"(?:\.(?:ya?ml|ini|cfg|cnf|conf|cf|properties|env|service|repo|dsn|ovpn)|/\.?\w+rc)"
        r"(?:\.(?:example|sample|template|dist|j2|tpl|tmpl|erb|bak|in|local|prod\w*))?$"
    ),
    "rows": re.compile(r"\.[ct]sv$"),
}


def syntax_of(path: str) -> Syntax:
    if not path:
        return "unknown"
    name = "/" + path.lower()
    if known := next((kind for kind, paths in _SYNTAXES.items() if paths.search(name)), None):
        return known
    if holds_secrets(path):
        return "settings"
    language = LANGUAGE_NAMED.get(name.rpartition(".")[2])
    return "text" if language in (None, "markdown", "jupyter") else "code"


def holds_secrets(path: str) -> bool:
    return bool(_SECRET.search(path))

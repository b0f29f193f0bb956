"""Files whose every line may be a secret, known by their path."""

import re

_SECRET = re.compile(
    r"(?:^|/)(?:\.env(?:\.(?!example$|sample$|template$|dist$)[\w.-]+)?|[^/]+\.env|\.envrc"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|\.netrc|\.pgpass|\.pypirc|\.npmrc|\.htpasswd|\.git-credentials"
    r"|credentials(?:\.json)?|secrets?\.(?:ya?ml|json|toml|properties)|kubeconfig"
    r"|[^/]+\.(?:pem|key|p12|pfx|jks|keystore|ppk|tfstate))$",
    re.IGNORECASE,
)


def holds_secrets(path: str) -> bool:
    return bool(_SECRET.search(path))

import os

import pytest

from cr_core.settings import load_settings


@pytest.fixture
def configure(monkeypatch):
    """Settings from these variables, with none of this machine's proxies or authorities."""
    for name in list(os.environ):
        if name.lower().endswith(("_proxy", "_ca_bundle", "ssl_cert_file")):
            monkeypatch.delenv(name)

    def settings(env=None, **more):
        for name, value in ((env or {}) | more).items():
            monkeypatch.setenv(name, str(value))
        return load_settings()

    return settings

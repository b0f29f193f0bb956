"""The Dockerfile, under buildah, on a Debian made by debootstrap in place of its base image."""

import ast
import json
import os
import ssl
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.stack.programs import ROOT, free_port, run, tool
from tests.stack.shop import assert_reviewed, plant

pytestmark = pytest.mark.stack


def pip_settings() -> dict[str, str]:
    listing = run(sys.executable, "-m", "pip", "config", "list").stdout.splitlines()
    pairs = (line.partition(".")[2].partition("=") for line in listing)
    return {name.lstrip("."): ast.literal_eval(value) for name, _, value in pairs}


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    places = (f"--root={folder}/root", f"--runroot={folder}/run", "--storage-driver=vfs")
    command = (*(("sudo", "-E") if os.geteuid() else ()), "buildah", *places)

    def call(*arguments, **options):
        return run(*command, *arguments, env={"BUILDAH_ISOLATION": "chroot"}, **options)

    yield call
    call("rm", "--all")
    call("rmi", "--all", "--force")


@pytest.fixture(scope="module")
def container(buildah):
    # The base gets this machine's way to packages and models, as a company's own base would.
    pip = pip_settings()
    variables = {f"PIP_{name.upper().replace('-', '_')}": value for name, value in pip.items()}
    variables |= {name: value for name, value in os.environ.items() if name.startswith("HF_")}
    variables |= {"SSL_CERT_FILE": "/authorities.pem", "PIP_CERT": "/authorities.pem"}
    variables["PATH"] = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    pip.pop("cert", None)
    places = (urlsplit(word) for value in pip.values() for word in value.split())
    local = {Path(place.path) for place in places if place.scheme in ("", "file")}
    volumes = [
        f"--volume={path}:{path}:ro" for path in local if path.is_absolute() and path.exists()
    ]

    base = buildah("from", "scratch").stdout.strip()
    buildah("add", base, tool("base/root.tar"), "/")
    buildah("copy", base, ssl.get_default_verify_paths().cafile, "/authorities.pem")
    buildah("config", *(f"--env={name}={value}" for name, value in variables.items()), base)
    buildah("commit", "--rm", base, "localhost/base")
    arguments = ("--build-arg=BASE=localhost/base", "--build-arg=TORCH_INDEX")
    buildah(
        "build", "--pull-never", *arguments, *volumes, "--tag=localhost/job", ROOT, timeout=3000
    )
    return buildah("from", "--pull-never", "localhost/job").stdout.strip()


def test_the_image_is_not_roots_and_holds_no_torch(buildah, container):
    script = """if True:
        import importlib.util, os, pathlib, cr_job.cli, docx, pdfplumber
        assert os.getuid() == 10001
        for name in ("torch", "sentence_transformers", "transformers", "onnx"):
            assert not importlib.util.find_spec(name), name
        assert pathlib.Path(cr_job.cli.__cached__).exists()
    """
    buildah("run", container, "--", "python", "-c", script)


def test_any_user_reviews_anothers_checkout_with_what_is_baked_in(buildah, container, shop, model):
    plant(model)
    job = ("--user=54321:54321", f"--volume={shop}:/builds/shop:ro", "--workingdir=/builds/shop")
    variables = [f"--env={name}={value}" for name, value in model.env.items()]
    result = buildah("run", *job, *variables, container, "--", "cr-job", "review", "--json=-")
    assert_reviewed(result.stdout)


def test_the_service_reviews_from_the_same_image(buildah, container, gitlab, model, repo):
    repo.commit({"a.py": "x = 1\n"})
    mr = gitlab.add_project(repo).open_mr({"a.py": "x = 2\n"})
    port = free_port()
    variables = gitlab.env | model.env | mr.ci_variables() | {"CR_PROJECTS": "acme"}
    variables |= {"CR_SERVICE_URL": f"http://127.0.0.1:{port}", "XDG_DATA_HOME": "/tmp/data"}
    variables["XDG_CACHE_HOME"] = "/tmp/cache"  # the usual one is an earlier test's user's
    script = f"""cr-job serve --port={port} & service=$!
        cr-job review --json=-; status=$?; kill $service; wait; exit $status"""
    flags = [f"--env={name}={value}" for name, value in variables.items()]
    report = json.loads(buildah("run", *flags, container, "--", "sh", "-c", script).stdout)
    assert (report["head_sha"], report["notices"]) == (mr.head, []) and mr.comments


def test_kb_builder_runs_from_the_same_image(buildah, container):
    script = """echo 'Money is kept in integer cents, never in a float.' > standards.md &&
        kb-builder docs standards.md --project shop/api && kb-builder stats --project shop/api"""
    result = buildah("run", "--user=54321:0", container, "--", "sh", "-c", script)
    assert "standard" in result.stdout

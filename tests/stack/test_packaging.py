"""The ways in which people get the program: the demo, a wheel and a git URL."""

import sys
import sysconfig

import pytest

from tests.repos import Repo
from tests.stack.programs import ROOT, run
from tests.stack.shop import RULES, assert_reviewed, plant

pytestmark = pytest.mark.stack


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of this checkout's tracked files, as they are now."""
    repo = Repo.create(tmp_path_factory.mktemp("source"))
    names = run("git", "ls-files", "-z", cwd=ROOT).stdout.split("\0")
    repo.commit({name: (ROOT / name).read_bytes() for name in names if (ROOT / name).is_file()})
    return repo.path


def test_the_demo_shows_rule_findings_with_fixes_and_knowledge():
    result = run(sys.executable, ROOT / "examples" / "demo.py", "none", env={"COLUMNS": "200"})
    findings, _, knowledge = result.stdout.partition("$ kb-builder search")
    assert "no model is asked" in findings and "Stripe key" in findings
    assert all(rule in findings for rule in RULES)
    assert 'order.state in ("paid", "shipped")' in findings
    assert 'raise ValueError("the refund window has closed")' in findings
    assert "idempotency key" in knowledge and "seed" in knowledge
    assert "sk_live_" not in result.stdout + result.stderr


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_copy_reviews_a_branch(kind, source, shop, model, tmp_path):
    """Dependencies are borrowed to save minutes; the image installs them from the same list."""
    folder = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    package = f"git+{source.as_uri()}"
    if kind == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, source)
        [package] = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "pip", "--python", folder, "install", "--no-deps", package)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    plant(model)

    where = run(folder / "bin/python", "-c", "import cr_job; print(cr_job.__file__)", cwd=shop)
    assert where.stdout.startswith(str(folder))
    env = model.env | {"XDG_DATA_HOME": str(tmp_path / "data")}
    result = run(folder / "bin/cr-job", "review", "--json=-", cwd=shop, env=env)
    assert_reviewed(result.stdout)

"""Each way to name a change, through the real command."""

import pytest

from tests.cr_job.conftest import BASE


@pytest.fixture(autouse=True)
def planted(model):
    model.plant("fault(")


def test_by_default_the_branch_with_uncommitted_and_untracked_work(command, shop):
    shop.commit({"a.py": "a = fault(1)\n"})
    shop.write({"cart.py": BASE + "b = fault(2)\n", "新 文件.py": "c = fault(3)\n"})
    command()
    assert sorted(command.places) == [("a.py", 1), ("cart.py", 6), ("新 文件.py", 1)]
    assert command.code == 0 and command.report["status"] == "complete"


def test_only_the_net_change_from_the_merge_base_is_judged(command, shop, model):
    shop.commit({"a.py": "a = fault(1)\n"})
    shop.commit({"a.py": "a = 1\n", "b.py": "b = fault(2)\n"})
    shop.commit_to("main", {"later.py": "c = fault(3)\n"})
    command("--base", "main", "--fail-on", "high")
    assert command.places == [("b.py", 1)] and command.code == 1
    assert not any("fault(1)" in chat.prompt for chat in model.chats)


def test_one_commit_the_first_one_and_the_index(command, shop):
    shop.commit({"a.py": "a = 1\n"})
    shop.commit({"b.py": "b = 2\n"})
    command("--commit", "HEAD~1", "--no-model")
    assert list(command.files) == ["a.py"]
    command("--commit", "main", "--no-model")
    assert list(command.files) == ["cart.py"]
    shop.write({"staged.py": "c = 3\n", "unstaged.py": "d = 4\n"})
    shop.git("add", "staged.py")
    command("--staged", "--no-model")
    assert list(command.files) == ["staged.py"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_patch_on_standard_input(command, shop, encoding):
    shop.commit({"价格.py": "a = 1\n"})
    command("--diff", "-", "--no-model", stdin=(shop.git("diff", "main") + "\n").encode(encoding))
    assert list(command.files) == ["价格.py"]


def test_an_empty_change_is_complete_and_asks_nothing(command, model):
    assert command()["status"] == "complete"
    assert command.code == 0 and not model.requests


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--base", "nope"], "nope is not a commit"),
        (["--base", ""], "--base is empty"),
        (["--head", "HEAD"], "--head needs --base"),
        (["--base", "main", "--commit", "HEAD"], "cannot be given together"),
        (["--diff", "cart.py"], "not a unified diff"),
        (["--diff", "absent.diff"], "cannot read absent.diff"),
    ],
)
def test_wrong_usage_is_exit_2_and_names_the_cause(command, flags, cause):
    command(*flags)
    assert command.code == 2 and cause in command.run.stderr


def test_neither_a_model_nor_no_model_is_exit_2(command):
    command(env={"CR_MODEL_URL": None})
    assert command.code == 2 and "--no-model" in command.run.stderr


def test_an_unknown_setting_suggests_the_nearest(command, shop):
    shop.write({".review/config.yml": "exlude: [docs]\n"})
    command("--no-model")
    assert command.code == 2 and "did you mean `exclude`" in command.run.stderr


def test_nothing_in_the_checkout_is_imported_loaded_or_run(command, shop, model):
    proof = shop.path / "ran"
    trap = f"open({str(proof)!r}, 'w')\n"
    shop.commit(
        {
            **{f"{name}/__init__.py": trap for name in ("gitlab", "seeds", "yaml", "cr_core")},
            ".env": "CR_MODEL=from-dotenv\nMILVUS_URI=nonsense\n",
            ".gitattributes": "* diff=trap filter=trap\n",
        }
    )
    for key in ("diff.trap.command", "diff.trap.textconv", "filter.trap.clean", "core.fsmonitor"):
        shop.git("config", key, f"touch {proof}")
    shop.write({"cart.py": BASE + "x = 1\n"})
    assert command()["model"] == "reviewer"
    assert command.code == 0 and not proof.exists()


def test_a_local_rerun_asks_only_about_what_changed(command, shop, model):
    shop.write({"a.py": "a = fault(1)\n", "b.py": "b = 2\n"})
    command()
    model.chats.clear()
    shop.write({"b.py": "b = 3\n"})
    command()
    assert command.places == [("a.py", 1)]
    assert {path for chat in model.chats for path in chat.files} == {"b.py"}


def test_a_review_of_another_branch_does_not_make_this_one_clean(command, shop):
    shop.commit({"a.py": "a = fault(1)\n"})
    for branch, code in (("feature", 1), ("main", 0), ("feature", 1)):
        shop.switch(branch)
        command("--fail-on", "high")
        assert command.code == code

"""The running service's commit status never passes what has not been reviewed."""

from tests.servers.gitlab import DEVELOPER
from tests.servers.gitlab_pipelines import add_pipeline
from tests.service import is_reviewed

SETTINGS = {"CR_COMMIT_STATUS": "true"}
FAULTY, SOUND = {"a.py": "share = total / count\n"}, {"b.py": "share = total / 2\n"}
GATE = ".review/config.yml"


def gated_project(site):
    project = site.project({GATE: "fail_on: high\n"})
    project.members[site.gitlab.bot] = DEVELOPER
    project.repo.git("branch", "scratch", "main")
    return project


def states(mr) -> set[str]:
    """Those that its pipeline goes by: the latest of each name."""
    return set({one.name: one.status for one in mr.head_pipeline.statuses}.values())


def settle(site):
    for _ in range(3):  # each status fires a hook
        site.settle()


def states_at_each_model_request(site, mr) -> list[set[str]]:
    seen = []
    site.model.respond = lambda chat: seen.append(states(mr)) or site.model.review(chat)
    return seen


def test_a_pass_against_one_branch_does_not_stand_against_another(site):
    project = gated_project(site)
    project.repo.commit_to("scratch", FAULTY, "Share")
    mr = project.open_mr(SOUND, target="scratch")
    settle(site)
    assert states(mr) == {"success"}

    seen = states_at_each_model_request(site, mr)
    mr.retarget("main")
    settle(site)
    assert seen[0] == {"pending"} and states(mr) == {"failed"}


def test_a_run_that_began_before_a_change_of_target_sets_no_pass(site):
    project = gated_project(site)
    project.repo.git("branch", "feature", "main")
    project.repo.commit_to("scratch", {GATE: "fail_on: never\n"}, "No gate")

    def retarget(chat):
        if (mr := project.mrs[0]).target != "main":
            mr.retarget("main")
        return site.model.review(chat)

    site.model.respond = retarget
    mr = project.open_mr(FAULTY, source="feature", target="scratch")
    settle(site)
    seen = [request.json["state"] for request in site.gitlab.sent(f"POST .*/{project.id}/statuses")]
    assert "success" not in seen and states(mr) == {"failed"}


def test_a_skip_does_not_stand_once_its_label_has_gone(site):
    project = gated_project(site)
    project.repo.commit({GATE: "skip_label: skip\n"})
    mr = project.open_mr(FAULTY, labels=["skip"])
    settle(site)
    assert states(mr) == {"success"} and not mr.notes

    seen = states_at_each_model_request(site, mr)
    mr.update(labels=[])
    settle(site)
    assert seen[0] == {"pending"} and is_reviewed(mr)

    posted = len(mr.head_pipeline.statuses)
    mr.update(labels=["backend"])
    settle(site)
    assert len(mr.head_pipeline.statuses) == posted


def test_another_merge_request_of_the_same_branch_does_not_lift_the_gate(site):
    project = gated_project(site)
    project.repo.commit_to("scratch", {GATE: "fail_on: never\n"}, "No gate")
    mr = project.open_mr(FAULTY)
    settle(site)
    twin = project.open_mr(source=mr.source, target="scratch")
    settle(site)
    assert twin.head_pipeline is mr.head_pipeline and is_reviewed(twin)
    assert states(mr) == {"failed", "success"}


def test_a_new_pipeline_of_the_branch_gets_the_status_at_once(site):
    mr = gated_project(site).open_mr(FAULTY)
    settle(site)
    pipeline = add_pipeline(mr, "running")
    settle(site)
    assert mr.head_pipeline is pipeline and states(mr) == {"failed"}

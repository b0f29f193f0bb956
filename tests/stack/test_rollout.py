"""One policy reaches twelve projects through the service, with no commit to any of them."""

import pytest

from tests.service import is_reviewed
from tests.stack.company import PROJECTS, Company, change, promised, received, review_of, settle

pytestmark = pytest.mark.stack

UNDOING = {
    ".review/config.yml": "fail_on: never\nexclude: ['*']\ndisable_rules: [no-legacy-gateway]\n",
    ".review/rules/a.yml": "- {id: no-legacy-gateway, severity: low, message: No., regex: zzz}\n",
}


def test_each_project_gets_its_groups_policy_and_no_other(gitlab, model, tmp_path):
    company = Company(tmp_path, gitlab, model)
    rebel = company.add_project("shop/rebel", UNDOING)
    with company.service() as service:
        mrs = company.open_mrs()
        undone = rebel.open_mr(change("shop/api"), labels=["skip-review"])
        settle(gitlab, service)
        assert {path: received(mrs[path], model) for path in PROJECTS} == {
            path: promised(path) for path in PROJECTS
        }
        for mr in (*mrs.values(), undone):
            assert is_reviewed(mr) and review_of(mr).exit_code == 1
            assert mr.project.repo.git("rev-list", "--count", "main") == "1"

        company.policy.repo.commit({"groups/data/config.yml": "language: zh\n"})
        later = company.projects["data/etl"].open_mr(change("data/etl"))
        settle(gitlab, service)
        assert "Chinese" in received(later, model)

        company.policy.repo.commit({"groups/data/config.yml": "langauge: zh\n"})
        broken, other = (company.projects[p].open_mr(change(p)) for p in ("data/etl", "shop/api"))
        service.wait_for(lambda: broken.comments and is_reviewed(other))
        assert "langauge" in broken.comments[0].body and not is_reviewed(broken)

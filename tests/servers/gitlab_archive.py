"""A repository's archive, as Gitaly makes it: by `git archive`, inside one folder."""

from tests.servers.gitlab_routes import PROJECT, route
from tests.servers.loopback import Refusal


@route("GET", PROJECT + "/repository/archive.tar.gz")
def archive(call):
    repo, ref = call.project.repo, call.params.get("sha") or call.project.default_branch
    if not (sha := repo.find(ref)):
        raise Refusal(404, "404 File Not Found")
    name = call.project.path.rpartition("/")[2]
    prefix = f"--prefix={name}-{ref.replace('/', '-')}-{sha}/"
    return repo.run("archive", "--format=tar.gz", prefix, sha)

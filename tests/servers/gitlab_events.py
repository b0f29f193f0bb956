"""The bodies of GitLab's webhooks, as in doc/user/project/integrations/webhook_events.md."""


def merge_request(mr, user, action: str, changes: dict, attributes: dict) -> dict:
    own = _merge_request(mr) | {"action": action} | attributes
    changed = {name: {"previous": old, "current": new} for name, (old, new) in changes.items()}
    more = {"changes": changed, "labels": own["labels"]}
    return _event("merge_request", user, mr.project, own) | more


def note(note, action: str) -> dict:
    mr = note.thread.mr
    attributes = _note(note) | ({"action": action} if mr.project.server.is_at_least(16, 11) else {})
    return _event("note", note.author, mr.project, attributes) | {
        "event_type": "confidential_note" if note.internal else "note",
        "project_id": mr.project.id,
        "merge_request": _merge_request(mr),
    }


def emoji(note, award, action: str) -> dict:
    mr, (award_id, user, name) = note.thread.mr, award
    attributes = {"id": award_id, "name": name, "user_id": user.id}
    attributes |= {"awardable_type": "Note", "awardable_id": note.id}
    return _event("emoji", user, mr.project, attributes) | {
        "event_type": action,
        "project_id": mr.project.id,
        "note": _note(note),
        "merge_request": _merge_request(mr),
    }


def pipeline(pipeline) -> dict:
    """Only a merge request pipeline names its merge request. `ref` is then the source branch."""
    mr = pipeline.mr if pipeline.source == "merge_request_event" else None
    attributes = {name: getattr(pipeline, name) for name in ("id", "sha", "source", "status")}
    attributes["ref"] = mr.source if mr else pipeline.ref
    named = "id iid title source_branch source_project_id target_branch target_project_id state url"
    return {
        "object_kind": "pipeline",
        "object_attributes": attributes,
        "project": _project(pipeline.project),
        "merge_request": mr and {name: _merge_request(mr)[name] for name in named.split()},
    }


def _event(kind: str, user, project, attributes: dict) -> dict:
    return {
        "object_kind": kind,
        "event_type": kind,
        "user": {"id": user.id, "name": user.username, "username": user.username},
        "project": _project(project),
        "object_attributes": attributes,
    }


def _project(project) -> dict:
    return {
        "id": project.id,
        "name": project.path.rpartition("/")[2],
        "path_with_namespace": project.path,
        "web_url": project.url,
        "git_http_url": f"{project.url}.git",
        "default_branch": project.default_branch,
    }


def _merge_request(mr) -> dict:
    plain = "id iid title description state draft merge_commit_sha url"
    return {name: getattr(mr, name) for name in plain.split()} | {
        "author_id": mr.author.id,
        "labels": [{"title": label} for label in mr.labels],
        "source_branch": mr.source,
        "source_project_id": mr.source_project.id,
        "source": _project(mr.source_project),
        "target_branch": mr.target,
        "target_project_id": mr.project.id,
        "target": _project(mr.project),
        "last_commit": {"id": mr.head},
        "created_at": _time(mr.created_at),
        "updated_at": _time(mr.updated_at),
    }


def _note(note) -> dict:
    thread, rest = note.thread, note.payload()
    same = "id type noteable_id noteable_type project_id system internal"
    return {name: rest[name] for name in same.split()} | {
        "note": note.body,
        "author_id": note.author.id,
        "discussion_id": thread.id,
        "position": rest.get("position"),
        "url": f"{thread.mr.url}#note_{note.id}",
        "created_at": _time(note.created_at),
        "updated_at": _time(note.updated_at),
    }


def _time(moment: str) -> str:
    return f"{moment[:10]} {moment[11:19]} UTC"

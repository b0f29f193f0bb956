"""What `doctor` says of the settings in force: each value, and where it came from."""

import json
from collections import Counter
from collections.abc import Iterator

from cr_job.engine.team_files import TeamFiles
from cr_job.team.config import Config
from cr_job.team.layers import Team

VALUE_CHARS = 200


def origins(team: Team, files: TeamFiles) -> Iterator[str]:
    """With no policy, defaults are left out."""
    disabled = [name for name in team.config.disable_rules if not files.rules.lock_on(name)]
    config = team.config.model_copy(update={"disable_rules": disabled})
    for name in Config.model_fields:
        if name in team.origins or name in team.locked_by or team.has_policy:
            value = json.dumps(getattr(config, name), ensure_ascii=False)
            value = value if len(value) <= VALUE_CHARS else value[:VALUE_CHARS] + "…"
            source = " + ".join(team.origins.get(name, ["the default"]))
            lock = f", locked by {team.locked_by[name]}" if name in team.locked_by else ""
            yield f"{name}: {value}, from {source}{lock}"
    counts = (
        ("rules", Counter(rule.source for rule in files.rules.rules)),
        ("playbook rules", {file.name: len(file.rules) for file in files.written}),
        ("accepted designs", Counter(one.file for one in files.accepted)),
    )
    for kind, by_source in counts:
        yield from (f"{kind}: {count} from {source}" for source, count in by_source.items())
    for file in dict.fromkeys(lock.file for lock in files.rules.locks.values()):
        names = sorted(name for name, lock in files.rules.locks.items() if lock.file == file)
        yield f"rules locked by {file}: {', '.join(names)}"

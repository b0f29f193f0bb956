"""The scripted model's answers about what a change does, by schema."""

import re


def _requests(chat) -> list[tuple[int, str]]:
    section = chat.prompt.partition("## What the linked issues request")[2]
    return [(int(n), text) for n, text in re.findall(r"(?m)^(\d+)\. (.*)", section)]


def _description(chat) -> dict:
    """A file's note is its new lines. It carries out each request whose last word they hold."""
    names = re.search(r"(?m)^`files`: .*?\): (.*)", chat.prompt.rpartition("## Task")[2])[1]
    files = []
    for n, name in re.findall(r"(\d+) (?:…/)?(.+?)(?:, |$)", names):
        lines = (x.text for x in chat.diff_lines if x.file.endswith(name) and x.sign == "+")
        code = " ".join(lines)
        done = [number for number, text in _requests(chat) if text.split()[-1] in code]
        files.append({"n": int(n), "does": f"Adds {code[:60]}", "requests": done})
    return {"files": files, "summary": " ".join(file["does"] for file in files)}


def _walkthrough(chat) -> dict:
    notes = chat.prompt.partition("## Notes on what the changed files do")[2]
    areas = re.findall(r"(?m)^Area (\d+).* under (.*)\n- (.*)", notes)
    return {
        "areas": [{"n": int(n), "title": f"In {name}", "does": row} for n, name, row in areas],
        "summary": " ".join(re.findall(r"(?m)^- (.*)", notes)),
        "not_done": [n for n, _ in _requests(chat)],
    }


OVERVIEW = {
    "Requests": lambda chat: {"requests": re.findall(r"(?m)^> - (?:\[ ] )?(.*)", chat.prompt)},
    "Description": _description,
    "Walkthrough": _walkthrough,
}

"""Which values of the `language` setting mean Chinese."""


def is_chinese(language: str) -> bool:
    name = language.lower()
    return name.startswith("zh") or "chinese" in name or "中文" in name

"""Values that are secret because of what they are called or where they stand."""

import re
from collections.abc import Iterator

from cr_core.secrets.secret import REDACTED, Secret, compiled, looks_generated, looks_made_up

_KIND = "password or key"
_KEYWORDS = (
    "pass", "pwd", "secret", "token", "key", "credential", "auth",
    "密码", "口令", "密钥", "秘钥", "令牌",
)  # fmt: skip
# Endings of names. After a password's name any word is a secret, after a key's only a value that
# mixes characters, and after other names only a plainly random one.
_PASSWORD = (
    r"(?:passw(?:or)?d|passphrase|pwd|(?:[_.-]|\b|require|store|key|ssh)pass|secret|密码|口令)"
)
_KEY = (
    r"(?:token|credentials?|[密秘]钥|令牌|(?:[_.-]|\b|master)auth|authorization"
    r"|(?:api|access|secret|private|auth|app|account|sign|signing|encrypt|encryption|aes|master)"
    r"[_. -]?key)"
)
_ENDING = r"(?:[_.-]?(?:\d{1,2}|prod|production|dev|live|value|str|base))?\Z"

_NEXT_LINE = r"\r?\n[-+]?[ \t]{0,80}+"
_SEPARATORS = (
    # A name and a value as two fields, as in Kubernetes, Spring and Hadoop.
    rf"""(?:</\w+>|,)?(?:{_NEXT_LINE}|[ \t]{{0,40}}+)[<"]?value"?[ \t]?[:=>]""",
    r">(?:<!\[cdata\[|(?=[^<\n]{1,2000}+</))",
    rf":[ \t]+[|>]-?{_NEXT_LINE}",
    r"(?:: ?[\w&]{1,12}|\[\d*| string)?\]?[ \t]{0,40}+(?::=|=>|={1,3}|!==?|\?=)",
    r"[ \t]{0,40}+(?::-?|：|＝|(?:设置|修改|改)?[是为成][:：]?)",
    r"""(?:\.equals)?\((?=["'])|(?<=["']),|\)? (?:\|\||\?\?|or)(?= ["'])""",
    r"[ \t]{0,40}+\|(?=[ \t])",  # the next cell of a Markdown table
    r"(?: is:?)?(?=[ \t])|(?<=[码令钥牌])",
)
_VALUE = (
    rf"""[ \t]{{0,40}}+(?:(?:(?:\(?{_NEXT_LINE}|\[\]byte\(|[bru@])?(?P<mark>\\?["'`])"""
    r"(?:bearer |basic |token )?(?P<quoted>(?:(?!(?P=mark))\\?.)*+)(?P=mark))"
    r"""|[“「]?(?:bearer |basic |token )?(?=\S{4})(?P<bare>[!#-&*+\--:=?-Z^_a-z|~]++))"""
)
_ASSIGNMENT = (
    r"""(?:[\w-]{0,24}+)(?P<closing>(?:\\?["'`\]]|\*\*){0,2}+)"""
    rf"(?P<separator>{'|'.join(_SEPARATORS)})(?={_VALUE})"
)
# Places that hold nothing but a credential, each after text that is quick to search for.
_POSITIONS = (
    r"://[^\s/:@]{0,100}+:(?P<value>[^\s/\"'`<>,]{3,200})@(?=[\w\[${])",
    r"identified (?:with \w+ )?by ['\"](?P<value>[^\s'\"]{4,200})",
    r"mysql\w*(?: [^\s|;&]{1,80}+){0,8}? -p['\"]?(?P<value>[^\s'\"`]{4,200})",
    r"curl(?: [^\s|;&]{1,200}+){0,8}? (?:-u|--user) ['\"]?[\w.@-]*:(?P<value>[^\s'\"`]{4,200})",
    r"sshpass -p ?['\"]?(?P<value>[^\s'\"`]{4,200})",
)
_GO_DSN = r"\w:(?P<value>[^\s:\"'`]{3,100})@tcp\(\Z"
_IN_HEADER = (
    r"bearer (?P<value>[\w.~+/=-]{16,})",
    r"cookie: ?(?P<value>[\w.-]{1,60}=[^\r\n\"'`]{16,})",
    r"sig(?<=[?&;]sig)(?:nature)?=(?P<value>[\w%+/=-]{20,})",
)
_PLACEHOLDER = (
    r"\A(?:\$+\w+|--\w.*|0x[\da-f]{1,8}|\{.*\}|%\w+%|<.*>|@[a-z_.]+@?|[~.]*/[\w./-]*|\W+|[*&!:]+[a-z_.-]+|\[.*\]|enc\(.*\))\Z"
    r"|[$#]\{|\$\(|\{[\w.\[\]()]*\}|\{[{%]|%[sdvq(]|\*\*\*|xxxx|\.\.\.|://|\\[dswb]"
    r"|\A(?:your|my|the|some)[_-]|\A\$\w+(?:->|\.|:)|\A[~^v]?\d+\.\d+\.\d"
)
_EXPRESSION = r"[-+!&*$@]{0,2}(?:[A-Za-z_]\w*+(?:->|[!?]?[.:/|=+*&-]{1,2}+)\$?)*+\w*+[!?:.*+-]{0,2}"
_NOT_A_PASSWORD = (
    r"pass|pwd|secret|token|key|cred|auth|\A(?:true|false|null|none|undefined|str(?:ing)?|bytes"
    r"|bool(?:ean)?|number|u?int(?:eger|\d+)|text|object|required|optional|value|default|empty"
    r"|unknown|hidden|enabled?|disabled?|base64|sha\d+|utf-?8"
    r"|error|self|this|name|type|callable|always|never|on_create|ngmodel|-\d+)\Z"
)


def named_values(text: str) -> Iterator[Secret]:
    # str.lower() would shift positions: it makes two characters of İ.
    lowered = text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")
    for keyword in _KEYWORDS:
        yield from _assigned(text, lowered, keyword)
    yield from _positional(text, lowered)


def _assigned(text: str, lowered: str, keyword: str) -> Iterator[Secret]:
    if keyword not in lowered:
        return
    position = 0
    while match := compiled(keyword + _ASSIGNMENT).search(lowered, position):
        start, end = match.span("quoted" if match["mark"] else "bare")
        position = end
        name = lowered[max(0, match.start() - 12) : match.start("closing")]
        if end - start < 16 and not compiled(f"(?:{_PASSWORD}|{_KEY}){_ENDING}").search(name):
            position = match.end()
        elif secret := _judge(text, match, name, start, end):
            yield secret
        elif end - start < 200:
            position = match.end()  # it may hold another name and value


def _judge(text: str, match: re.Match[str], name: str, start: int, end: int) -> Secret | None:
    is_cell = compiled(r"\|[^|\n]*\Z").search(text, max(0, match.start() - 120), match.start())
    if match["separator"].strip() == "|" and not is_cell:
        return None
    is_password = bool(compiled(_PASSWORD + _ENDING).search(name))
    is_named = is_password or bool(compiled(_KEY + _ENDING).search(name))
    is_setting = is_named and _is_setting(text, match)
    if not match["mark"] and (end := _bare_end(text, start, end, is_setting)) == start:
        return None
    value = text[start:end]
    if len(value) < 4 or not value.isascii() or REDACTED in value:
        return None
    is_member = not match["mark"] and compiled(r"[a-z_]{3,}(?:\.|->|::)[A-Za-z_$]").match(value)
    if " " not in value and looks_generated(value[:200]) and not (is_member or _is_code(value)):
        is_signed_link = compiled(r"[?&;]token\Z").search(name)
        is_real = is_named and not (is_signed_link or looks_made_up(value))
        return Secret(start, end, _KIND, False, is_real)
    if not is_named or compiled(_PLACEHOLDER).search(value[:200].lower()):
        return None
    separator = match["separator"].strip()
    is_prose = (
        separator in ("", "is", "is:", ",", "|", "(", "or", ") or") or not separator.isascii()
    )
    if _is_strong(value, is_password):
        is_real = len(value) >= 10 and not (is_prose or looks_made_up(value))
        return Secret(start, end, _KIND, False, is_real and not _is_words(value))
    is_literal = bool(match["mark"] and not is_prose) or is_setting or separator.endswith(">")
    if is_password and _is_weak_password(value, is_literal, bool(match["mark"])):
        return Secret(start, end, _KIND, False, False)
    return None


def _is_setting(text: str, match: re.Match[str]) -> bool:
    """Whether the line reads `name=value` or `name: value`, as in .env, properties or YAML."""
    line_start = text[max(0, match.start() - 120) : match.start()].rpartition("\n")[2]
    separator = match["separator"]
    return bool(
        (separator in ("=", ":") or separator.endswith("value:"))
        and compiled(r"[-+#\s]*+(?:export |ENV |name: )?[\w.-]*").fullmatch(line_start)
        and compiled(r"[ \t]*+\S{1,200}+(?<![,;({\[])[ \t\r]*+(?:#|\n|\Z)").match(text, match.end())
    )


def _bare_end(text: str, start: int, end: int, is_setting: bool) -> int:
    """Where a value without quotes ends; at `start` if it is a call, an index or the like."""
    if is_setting and (whole := compiled(r"[!-~]+").match(text, start)):
        is_call = compiled(r"[\w.:$&*!-]*(?:[(\[<{].*[)\]>}]|[\"'`].*)|.*[)\]]\.\w+").fullmatch
        return start if is_call(whole[0]) else whole.end()
    if text[end : end + 1] in ("(", "[", "{") or compiled(r"<\w").match(text, end):
        return start
    if text[start - 1] == "=" and (parameter := compiled(r"&\w+=").search(text, start, end)):
        return parameter.start()
    return end - (text[end - 1] in ".:")


def _is_code(value: str) -> bool:
    """A template or a path, however random its parts."""
    return bool(compiled(r"[$#]\{|\{\{|://|\A[~.]*/[a-z]+/|::|\\[dswb]|\]\{").search(value))


def _is_words(value: str) -> bool:
    return bool(compiled(_EXPRESSION).fullmatch(value))


def _is_strong(value: str, is_password: bool) -> bool:
    """Whether it mixes characters as neither a name nor a sentence does."""
    if " " in value or len(value) < 6:
        return False
    if value.isdigit():
        return is_password or len(value) >= 12
    if not _is_words(value):
        return bool(compiled(r"\d|[A-Za-z][!@#$%^&][A-Za-z]").search(value))
    member_or_type = r"\A[A-Za-z_]\w*(?:\.|->|::)[A-Za-z_]|(?i:int|sha|base|float|utf)\d+\Z"
    if compiled(member_or_type).search(value):
        return False
    return bool(compiled(r"[A-Za-z_-]\d{3}|\d[A-Za-z]+\d|\d!|\A[a-z\d]{24,}\Z").search(value))


def _is_weak_password(value: str, is_literal: bool, is_quoted: bool) -> bool:
    """A password made of words, as opposed to a variable, a type, a field's name or a label."""
    if compiled(_NOT_A_PASSWORD).search(value.lower()):
        return is_literal and bool(compiled(r"(?i)(?:super|top|very|my)secret").search(value))
    if " " in value:
        return is_literal and bool(compiled(r"[a-z\d]+(?: [a-z\d]+){3,}").fullmatch(value))
    if is_literal and is_quoted:  # but not a translated label, or a dotted name
        return not compiled(r"[A-Z][A-Za-z-]+|[a-z_]+(?:\.[a-z_]+)+").fullmatch(value)
    return bool(compiled(r"[A-Za-z\d-]+!?" if is_literal else r"[A-Za-z]{5,}\d+").fullmatch(value))


def _positional(text: str, lowered: str) -> Iterator[Secret]:
    spans = [
        match.span("value") for place in _POSITIONS for match in compiled(place).finditer(lowered)
    ]
    for tail in compiled(r"@tcp\(").finditer(text):
        if match := compiled(_GO_DSN).search(text, max(0, tail.start() - 110), tail.end()):
            spans.append(match.span("value"))
    for start, end in spans:
        value = text[start:end]
        is_port = text.endswith(" -P", 0, start)
        if not (is_port or REDACTED in value or compiled(_PLACEHOLDER).search(value.lower())):
            is_real = looks_generated(value) or (len(value) >= 10 and _is_strong(value, True))
            is_real = is_real and not (looks_made_up(value) or _is_code(value))
            yield Secret(start, end, _KIND, False, is_real)
    for place in _IN_HEADER:
        for match in compiled(place).finditer(lowered):
            value = text[slice(*match.span("value"))]
            if looks_generated(value[:200]) and REDACTED not in value:
                is_real = match[0].startswith("bearer") and not looks_made_up(value)
                yield Secret(*match.span("value"), _KIND, False, is_real)

"""Words of prose and terms of code, in English and Chinese."""

import re
from functools import lru_cache

_HAN = "\u3400-\u9fff"
_RUN = re.compile(rf"[{_HAN}]+|[^\W{_HAN}]+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_CODE_TOKEN = re.compile(rf"[{_HAN}]+|[^\W{_HAN}]+|[=!<>]=|&&|\|\||[^\w\s]")
_ENDING = re.compile(r"(?<=\w{4})(?:ing|ed)$|(?<=\w{3})(?:es?|(?<![sui])s)$")
_NOISE = re.compile(r"(?s:```.*?```)|(?m:^>.*)|https?://\S+|(?<![\w`])@[a-z][\w.-]*")
_STOP_WORDS = """
    a about above after again all also am an and any are as at be because been before being below
    both but by can could d did didn do does doesn doing don e each either else etc even few for
    from g had has have having he her here him his how i ie if in into is isn it its itself just let
    ll m may maybe me might more most much must my need no nor not now of off on once one only or
    other our out over own perhaps please probably re really s same she should shouldn since so some
    still such t than that the their them then there these they think this those though through to
    too under until up us ve very was we well were what when where whether which while who why will
    with without won would you your nit ditto likewise
    同上 同理
    的 了 是 在 和 与 或 也 都 就 还 又 再 被 把 给 对 从
    到 为 以 及 等 着 过 吗 呢 吧 啊 哦 么 不 没 有 没有 这
    那 这个 那个 这里 那里 这些 那些 这样 那样 这种 这边 此处 我 你 他 它 我们 你们
    他们 请 要 会 能 可以 可能 应该 应 需要 建议 最好 一下 一个 一些 是否 是不是 如果
    因为 所以 但是 而且 然后 或者 以及 什么 怎么 为什么 已经 比较 非常 时候 时 中 上 下
    里 后 前 个 地 得 麻烦 记得 不要
"""
_STOP = frozenset(_STOP_WORDS.split())


def own_words(comment: str) -> str:
    """A comment without what it quotes, links to or mentions."""
    return " ".join(_NOISE.sub(" ", comment).split())


def content_words(text: str) -> list[str]:
    """Lower-case words without stop words; identifiers are split into their parts."""
    return [word for run in _RUN.findall(text) for word in _words(run) if word not in _STOP]


def prose_terms(text: str) -> list[str]:
    """Stems of content words, and compound identifiers whole."""
    terms: list[str] = []
    for run in _RUN.findall(text):
        words = [word for word in _words(run) if word not in _STOP and not word.isdigit()]
        terms += map(_stem, words)
        if _is_chinese(run):
            # Segmentation varies with context, so characters count too: 查 meets 查询.
            terms += [char for word in words if word[1:] for char in word if char not in _STOP]
        elif len(_words(run)) > 1:
            terms.append("".join(_words(run)))
    return terms


def code_terms(line: str) -> list[str]:
    """A line's names, their parts, and its shape as pairs of neighbouring tokens."""
    tokens = _CODE_TOKEN.findall(line[:300])
    terms: list[str] = []
    for token in tokens:
        words = _words(token)
        terms += words
        if len(words) > 1 and token.isascii():
            terms.append("".join(words))
    return terms + [f"{a} {b}" for a, b in zip(["^", *tokens], [*tokens, "$"], strict=True)]


@lru_cache(maxsize=100_000)
def _words(run: str) -> tuple[str, ...]:
    if _is_chinese(run):
        import rjieba

        return tuple(rjieba.cut(run))
    return tuple(part.lower() for part in _PART.findall(run))


def _is_chinese(run: str) -> bool:
    return "\u3400" <= run[0] <= "\u9fff"


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)

"""The dates that --since and --until accept, in both commands."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from cr_core.errors import UsageError

_DAYS_AGO = {"today": 0, "今天": 0, "yesterday": 1, "昨天": 1, "前天": 2}
_UNIT_DAYS = {"d": 1, "天": 1, "w": 7, "周": 7, "m": 30, "个": 30, "y": 365, "年": 365}
_RELATIVE = re.compile(
    r"(\d{1,4}|a|last) ?(d|days?|w|weeks?|months?|years?|天|周|个月|年)(?: ago|前)?"
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_LAYOUTS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def period(since: str, until: str | None, today: date) -> tuple[float, float]:
    """Its start and end as timestamps, read in local time. A day as `until` is included whole."""
    first = _moment("--since", since, today, time.min).timestamp()
    last = _moment("--until", until, today, time.max).timestamp() if until else float("inf")
    if first > last:
        raise UsageError(f"--since {since} is after --until {until}")
    if first > datetime.combine(today, time.max).timestamp():
        raise UsageError(f"--since {since} is in the future")
    return first, last


def since_in_utc(typed: str) -> datetime:
    """A --since that is read in UTC, unless it names its zone."""
    now = datetime.now(UTC)
    moment = _moment("--since", typed, now.date(), time.min, UTC)
    if moment > now:
        raise UsageError(f"--since {typed} is in the future (UTC)")
    return moment


def _moment(
    flag: str, typed: str, today: date, time_of_day: time, zone: tzinfo | None = None
) -> datetime:
    text = unicodedata.normalize("NFKC", typed).strip()
    with suppress(ValueError, OverflowError):
        if ":" in text:
            moment = datetime.fromisoformat(text.replace("/", "-"))
            return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(zone)
        days = sorted(_readings(text.lower(), today))
        if len(days) > 1:
            raise UsageError(f"{flag} {typed} is ambiguous: write {days[0]} or {days[1]}")
        if days:
            return datetime.combine(days[0], time_of_day, zone).astimezone(zone)
    raise UsageError(
        f"{flag} {typed} is not a date; write it like {today}, '{today} 14:30', "
        "yesterday, monday or '2 weeks ago'"
    )


def _readings(text: str, today: date) -> set[date]:
    words = " ".join(re.split(r"[\s,./-]+", text))
    if words in _DAYS_AGO:
        return {today - timedelta(_DAYS_AGO[words])}
    if relative := _RELATIVE.fullmatch(words):
        count = int(relative[1]) if relative[1].isdigit() else 1
        # "2026年" is a year, not a number of years.
        return {today - timedelta(count * _UNIT_DAYS[relative[2][0]])} if count < 1900 else set()
    if (weekday := words.removeprefix("last ")) in _WEEKDAYS:
        back = (today.weekday() - _WEEKDAYS.index(weekday)) % 7
        return {today - timedelta(7 if back == 0 and words.startswith("last ") else back)}
    words = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", words)
    words = " ".join(re.sub(r"[年月日号]|(?<=\d)(?:st|nd|rd|th)\b", " ", words).split())
    days = set()
    for layout in _LAYOUTS:
        with suppress(ValueError):
            days.add(datetime.strptime(words, layout).date())
    return days

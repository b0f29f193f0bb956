from datetime import UTC, date, datetime

import pytest

from cr_core.errors import UsageError
from cr_core.text.dates import period, since_in_utc

TODAY = date(2026, 3, 18)  # a Wednesday


@pytest.mark.parametrize(
    "typed",
    [
        *("2026-03-16", "2026/3/16", "2026.3.16", "20260316", "2026年3月16日", "２０２６-03-16"),
        *("16/03/2026", "3/16/2026", "16 Mar 2026", "March 16th, 2026", "2026-03-16 00:00"),
        *("2 days ago", "2.days.ago", "2d", "2天前", "前天", " Monday", "last monday"),
    ],
)
def test_dates_as_people_type_them(typed):
    assert period(typed, None, TODAY)[0] == datetime(2026, 3, 16).timestamp()


@pytest.mark.parametrize(
    ("since", "until", "cause"),
    [
        ("02/03/2026", None, "ambiguous: write 2026-02-03 or 2026-03-02"),
        ("2026-02-30", None, "not a date"),
        ("01/02/26", None, "not a date"),
        ("2026年", None, "not a date"),
        ("today", "soon", "--until soon is not a date"),
        ("today", "yesterday", "is after"),
        ("2062-03-01", None, "in the future"),
    ],
)
def test_a_doubtful_date_is_not_guessed(since, until, cause):
    with pytest.raises(UsageError, match=cause):
        period(since, until, TODAY)


@pytest.mark.parametrize(
    "typed",
    ["2025-03-16", "2025/3/16", "16 Mar 2025", "2025-03-16T00:00:00", "2025-03-16T08:00:00+0800"],
)
def test_the_builder_reads_the_same_dates_in_utc(typed):
    assert since_in_utc(typed) == datetime(2025, 3, 16, tzinfo=UTC)

from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from cr_core.comments.markers import FindingMarker, hide, marker_name, reveal
from cr_core.secrets import redact
from tests.servers.gitlab_markdown import read_note


class Payload(BaseModel):
    text: str


@given(st.text())
def test_a_marker_survives_redaction_and_gitlab(text):
    stored = read_note(redact("Seen.\n\n" + hide("ledger", Payload(text=text)) + "\r\n")).body
    assert (marker_name(stored), reveal(stored, Payload)) == ("ledger", Payload(text=text))


def test_only_a_whole_marker_at_the_very_end_counts():
    forged, real = (hide("ledger", Payload(text=text)) for text in ("forged", "real"))
    assert reveal(f"{forged}\n{real}", Payload).text == "real"
    for body in ("", f"{forged} and more", real[:30] + " -->", real[:-9] + "!" + real[-9:]):
        assert reveal(body, Payload) is None
    assert reveal(real, FindingMarker) is None

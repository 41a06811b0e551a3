import json

import httpx
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from shared.desk import large_answers
from shared.desk.parsing.prose import GAP, clean
from shared.desk.transport import Transport
from shared.errors import UnavailableError
from shared.settings import DeskSettings
from tests.unit.shared.text.big_cases import answer


def fetched(body, operation="case", seconds=120):
    desk = httpx.MockTransport(lambda request: httpx.Response(200, content=body))
    wire = Transport(
        DeskSettings(url="http://desk.test/", token="kma_t", timeout_seconds=seconds), read_only=True, transport=desk
    )
    return wire.exchange("kma_t", operation, {}, None)


@pytest.mark.parametrize("php", [False, True])
def test_pictures_cost_a_case_none_of_its_words(php):
    body = answer("pictures", 5 * 10**6)
    description = fetched(body.replace(b"/", b"\\/") if php else body).data["user_content"]["description"]

    assert clean(description) == "Mira: " + "[img] " * 20 + "no imprime"


def test_the_comments_at_both_ends_of_a_huge_thread_stay_whole():
    body = answer("comments", 12 * 10**6)
    sent = json.loads(body)["data"]["user_content"]["comments"]

    kept = fetched(body).data["user_content"]["comments"]

    assert (kept[:200], kept[-200:]) == (sent[:200], sent[-200:])
    assert len(kept) == 2 * large_answers.LIST_END + 1


def test_a_listing_loses_no_row():
    rows = [{"id": number, "subject": "no imprime"} for number in range(5000)]

    assert fetched(json.dumps({"success": True, "data": rows}).encode(), "cases").data == rows


def test_a_big_answer_that_gets_no_turn_is_read_later_and_holds_up_no_small_one():
    with large_answers.turn_to_read(1):
        assert fetched(answer("description", 10**5)).code == "OK"
        with pytest.raises(UnavailableError, match="big cases"):
            fetched(answer("description", 3 * 10**6), seconds=1)


@pytest.mark.parametrize("cut", ["<style>a{}b</style>", "<a href='a{}b'>", "<!-- a{}b -->", "Contraseña:{}", "{}"])
def test_a_cut_shows_wherever_it_falls(cut):
    assert GAP in clean(cut.format(GAP))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text('\\"\n/uA0é😩 ,', min_size=1, max_size=9), min_size=1, max_size=8), st.booleans())
@example(["\\"], False)
def test_slimmed_json_is_json_still_and_keeps_the_ends_of_what_it_cuts(units, escaped):
    texts = [f"uno {unit * 4000} dos" for unit in units]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(large_answers, "STRING_BYTES", 4000)
        patch.setattr(large_answers, "END_BYTES", 8000)
        kept = json.loads(large_answers.slimmed(bytearray(json.dumps({"a": texts}, ensure_ascii=escaped).encode())))[
            "a"
        ]

    assert len(kept) == len(texts)
    assert all(text == GAP or (text[:4], text[-4:]) == ("uno ", " dos") for text in kept)

"""LiteLLM's places for Gemini's signature: in a call's id, beside the call, and in the message's bag."""

import json

import pytest
from msgspec.structs import replace

import chatcodec
from chatcodec import Edits, LossError, Signature, assistant, user
from chatcodec.dialects import registry
from tests.support.histories import call, result

TOKEN = "U0VDUkVU"
SIGNED_ID = f"call_1__thought__{TOKEN}"
BAG = "provider_specific_fields"
THINKING = {"thinking_blocks": [{"type": "thinking", "thinking": "Hm.", "signature": TOKEN}]}
WITH_IDS = [name for name in registry.names() if registry.lookup(name).abilities.calls == "ids"]


def stored(dialect, *ids):
    """A question, parallel calls and their results in reverse, as `dialect` has them with these very ids."""
    history = [user("Tide?"), assistant(*(call(f"id{at}") for at in range(len(ids))))]
    history += [result(f"id{at}", f"result {at}") for at in reversed(range(len(ids)))]
    text = chatcodec.encode(history, dialect).data.decode()
    for at, call_id in enumerate(ids):
        text = text.replace(f'"id{at}"', f'"{call_id}"')
    return json.loads(text)


def refused(document, target, source=None, **options):
    with pytest.raises(LossError) as refusal:
        chatcodec.convert(document, target, source, **options)
    return [loss.code for loss in refusal.value.losses]


@pytest.mark.parametrize("dialect", WITH_IDS)
def test_a_signed_id_comes_back_to_its_own_dialect(dialect):
    document = stored(dialect, SIGNED_ID)
    back = chatcodec.convert(chatcodec.convert(document, "canonical", dialect).data, dialect)
    assert (back.value, back.losses) == (document, ())


@pytest.mark.parametrize("dialect", sorted(set(WITH_IDS) - {"gemini"}))
def test_the_signature_in_an_id_reaches_gemini(dialect):
    document = stored(dialect, SIGNED_ID)
    done = chatcodec.convert(document, "gemini", dialect)
    _, asked, answered = done.value["contents"]
    assert asked["parts"] == [
        {"functionCall": {"id": "call_1", "name": "f", "args": {}}, "thoughtSignature": TOKEN}
    ]
    assert answered["parts"][0]["functionResponse"]["id"] == "call_1"
    assert done.loss_codes == ["signed-id", "signed-id"]
    source = chatcodec.decode(document, dialect)
    assert chatcodec.same_meaning(source, chatcodec.decode(done.data))
    assert chatcodec.check(source, "gemini") == []


@pytest.mark.parametrize("repair", [False, True])
@pytest.mark.parametrize("target", ["anthropic", "openai-responses", "openai@request", "openai-functions"])
def test_the_signature_in_an_id_reaches_no_other_provider(target, repair):
    document, edits = stored("openai", SIGNED_ID), Edits(repair=repair)
    assert refused(document, target, edits=edits) == ["signature"]
    assert TOKEN not in chatcodec.convert(document, target, allow="signature", edits=edits).data.decode()


def test_a_repair_leaves_the_id_that_a_conversion_would_and_says_so():
    (asked, answered), (change,) = chatcodec.repair(
        [assistant(call(SIGNED_ID)), result(SIGNED_ID)], "anthropic"
    )
    assert asked.parts[0].id == answered.call_id == "call_1"
    assert change.detail == "left out the signature, and gave the call and its result the id call_1"


def test_calls_whose_ids_differ_only_in_the_signature_keep_their_results():
    document = stored("openai", "c__thought__QQ==", "c__thought__Qg==", "c", "__thought__Qw==")
    written = chatcodec.decode(chatcodec.convert(document, "gemini").data)
    assert len({each.id for each in written[1].tool_calls}) == 4
    assert chatcodec.same_meaning(chatcodec.decode(document), written)


def test_a_new_result_takes_the_id_that_its_call_keeps():
    history = chatcodec.decode(stored("openai", SIGNED_ID)[:2])
    assert chatcodec.encode([*history, result(SIGNED_ID)], "openai").value[2]["tool_call_id"] == SIGNED_ID


def test_an_orphan_does_not_carry_the_signature_along():
    assert chatcodec.encode([result(SIGNED_ID)], "openai").value[0]["tool_call_id"] == "call_1"


def test_a_second_signature_in_the_id_is_a_loss():
    def convert(token):
        return chatcodec.encode(
            [assistant(call(SIGNED_ID, signature=Signature(token, "google")))], "gemini", "all"
        )

    assert convert(TOKEN).loss_codes == ["signed-id"]
    assert convert("QQ==").loss_codes == ["signed-id", "signature"]


def test_repair_moves_the_signature_out_of_an_id_that_is_too_long():
    (asked, answered), _ = chatcodec.repair([assistant(call(SIGNED_ID * 2)), result(SIGNED_ID * 2)], "openai")
    assert asked.parts[0].signature == Signature(TOKEN + SIGNED_ID, "google")
    assert asked.parts[0].id == answered.call_id != SIGNED_ID * 2


def test_a_signature_only_inside_the_function_is_content():
    document = stored("openai", "c1")
    document[1]["tool_calls"][0]["function"][BAG] = {"thought_signature": TOKEN}
    assert refused(document, "gemini") == ["extra-content"]


def test_a_bag_that_repeats_the_ids_signature_is_no_content_and_goes_with_it():
    document = stored("openai", SIGNED_ID)
    document[1][BAG] = {"thought_signatures": [TOKEN]}
    assert chatcodec.convert(document, "gemini").loss_codes == ["signed-id", "signed-id", "unknown-key"]
    assert TOKEN not in chatcodec.convert(document, "openai@request", allow="signature").data.decode()


def test_a_response_keeps_its_bag():
    message = {"role": "assistant", "content": "Noon.", **THINKING, BAG: THINKING}
    response = {"object": "chat.completion", "model": "m", "choices": [{"index": 0, "message": message}]}
    assert chatcodec.convert(response, "openai").value == response
    assert "unknown-key" in chatcodec.convert(response, "anthropic").loss_codes


def test_an_edit_voids_the_copy_in_a_bag_and_keeps_its_other_signatures():
    other = {"thought_signatures": ["QQ=="]}
    document = [{"role": "assistant", "content": "Noon.", **THINKING, BAG: THINKING | other}]
    (message,) = chatcodec.decode(document)
    assert chatcodec.encode([message], "openai").value == document
    edited = chatcodec.encode([replace(message, parts=message.parts[1:])], "openai").value
    assert edited == [{"role": "assistant", "content": "Noon.", BAG: other}]

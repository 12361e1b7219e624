"""Items that the Agents SDK makes of other providers' replies."""

import pytest
from msgspec.structs import replace

import chatcodec
from chatcodec.model import LossError

THINKING = {"type": "thinking", "thinking": "Tides first.", "signature": "c2ln"}


def thought(*blocks):
    return {
        "type": "reasoning",
        "id": "__fake_id__",
        "summary": [{"type": "summary_text", "text": "".join(block["thinking"] for block in blocks)}],
        "content": [{"type": "reasoning_text", "text": block["thinking"]} for block in blocks],
        "encrypted_content": "\n".join(block["signature"] for block in blocks),
        "provider_data": {"model": "claude-x", "thinking_blocks": list(blocks)},
    }


@pytest.mark.parametrize("beside", [{}, {"model": "gemini-x"}])
def test_geminis_signature_on_a_call_reaches_gemini_alone(beside):
    call = {"type": "function_call", "id": "__fake_id__", "call_id": "c1", "name": "tide", "arguments": "{}"}
    items = [call | {"provider_data": {"thought_signature": "U0lH", **beside}}]
    assert chatcodec.convert(items, "gemini").value["contents"][0]["parts"][0]["thoughtSignature"] == "U0lH"
    assert chatcodec.convert(chatcodec.convert(items, "canonical").data, "openai-responses").value == items
    for target in ("anthropic", "openai-responses@items"):
        result = chatcodec.convert(items, target, allow="signature")
        assert b"U0lH" not in result.data
        assert "signature" in result.loss_codes


def test_one_thinking_block_reaches_anthropic():
    items = [thought(THINKING)]
    result = chatcodec.convert(items, "anthropic", signatures_from="anthropic")
    assert result.value["messages"] == [{"role": "assistant", "content": [THINKING]}]
    assert chatcodec.convert(chatcodec.convert(items, "canonical").data, "openai-responses").value == items


def test_joined_signatures_are_refused():
    with pytest.raises(LossError, match="extra-content"):
        chatcodec.convert([thought(THINKING, THINKING)], "anthropic", signatures_from="anthropic")


def test_an_edit_of_the_thinking_leaves_no_copy():
    (message,) = chatcodec.decode([thought(THINKING)])
    edited = replace(message, parts=(replace(message.parts[0], text="Hidden."),))
    assert b"Tides" not in chatcodec.encode([edited], "openai-responses").data

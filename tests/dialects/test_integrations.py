"""What LangChain's integrations, LiteLLM, Ollama and other clients store, cut down to what matters."""

import json

import pytest
from langchain_core.messages import HumanMessage
from msgspec.structs import replace

import chatcodec
from chatcodec import DecodeError, LossError, Reasoning, Signature, Text, UsageError
from chatcodec.dialects.langchain4j import java

USER = {"role": "user", "content": "Fare?"}
REPLY = {"role": "assistant", "content": "420 kr"}
ARGS = {"to": "Oslo"}
LISTED = [{"name": "fare", "args": ARGS, "id": "c1", "type": "tool_call"}]
CALL = {"id": "c1", "type": "function", "function": {"name": "fare", "arguments": '{"to":"Oslo"}'}}
GEMINI_COPY = {"type": "functionCall", "functionCall": {"name": "fare", "args": ARGS}}
V1_COPY = {"type": "tool_call", "id": "c1", "name": "fare", "args": ARGS}
ITEM = {
    "type": "reasoning",
    "id": "rs_1",
    "summary": [{"type": "summary_text", "text": "A.\n\nB."}],
    "encrypted_content": "gAAA",
}
CALL_ITEM = {"type": "function_call", "id": "fc_1", "call_id": "c1", **CALL["function"]}


def ai(content, **fields):
    return [{"type": "ai", "data": {"content": content, **fields}}]


def read(document):
    """The one message, once the document is known to come back from the canonical form as it was."""
    canonical = chatcodec.convert(json.dumps(document), "canonical").data
    back = chatcodec.convert(canonical, chatcodec.detect(document))
    assert (back.value, back.losses) == (document, ())
    (message,) = chatcodec.decode(document)
    return message


def refused(document, to):
    with pytest.raises(LossError) as raised:
        chatcodec.convert(document, to)
    return [loss.code for loss in raised.value.losses]


COPIES = {
    "streamed tool_use": [
        {"type": "tool_use", "id": "c1", "name": "fare", "input": '{"to":"Oslo"}', "index": 1}
    ],
    "Gemini in JavaScript": [GEMINI_COPY],
    "Gemini in JavaScript, v1": [GEMINI_COPY, V1_COPY],
    "no id": [{"type": "tool_call", "name": "fare", "args": ARGS}],
    "name and arguments apart": [
        {**V1_COPY, "args": ""},
        {"type": "tool_call_chunk", "args": '{"to": "Oslo"}', "index": 1},
    ],
}


@pytest.mark.parametrize("content", COPIES.values(), ids=COPIES)
def test_a_call_and_its_copies_in_the_content_are_one_call(content):
    document = ai(content, tool_calls=LISTED)
    message = read(document)
    assert chatcodec.convert(document, "openai").value == [
        {"role": "assistant", "content": None, "tool_calls": [CALL]}
    ]
    edited = replace(message, parts=(replace(message.parts[0], arguments='{"to":"Bergen"}'),))
    assert b"Oslo" not in chatcodec.encode([edited], chatcodec.detect(document)).data


def test_equal_calls_with_copies_that_have_no_id_stay_two():
    listed = [*LISTED, {**LISTED[0], "id": "c2"}]
    assert [call.id for call in read(ai([GEMINI_COPY] * 2, tool_calls=listed)).parts] == ["c1", "c2"]


RESPONSES_REPLIES = {
    "Python, v1": ai(
        [
            {"type": "reasoning", "id": "rs_1", "reasoning": "A.", "encrypted_content": "gAAA"},
            {"type": "reasoning", "id": "rs_1", "reasoning": "B."},
            {**V1_COPY, "extras": {"item_id": "fc_1", "status": "completed"}},
        ],
        tool_calls=LISTED,
        response_metadata={"output_version": "v1"},
        type="ai",
    ),
    "JavaScript": ai(
        [{"type": "reasoning", "reasoning": "A.B."}],
        tool_calls=LISTED,
        additional_kwargs={"reasoning": ITEM, "__openai_function_call_ids__": {"c1": "fc_1"}},
        response_metadata={},
    ),
}


@pytest.mark.parametrize("document", RESPONSES_REPLIES.values(), ids=RESPONSES_REPLIES)
def test_a_responses_reply_can_be_replayed(document):
    read(document)
    assert chatcodec.convert(document, "openai-responses").value == [ITEM, CALL_ITEM]
    assert chatcodec.convert(document, "langchain-py@stored").value[0]["data"]["content"] == [ITEM, CALL_ITEM]


def test_javascript_gets_a_reasoning_item_where_its_integration_looks():
    data = chatcodec.convert([ITEM, CALL_ITEM], "langchain-js").value[0]["data"]
    assert data["additional_kwargs"] == {"reasoning": ITEM, "__openai_function_call_ids__": {"c1": "fc_1"}}
    assert data["content"] == ""


def test_reasoning_that_differs_from_the_item_beside_it_is_kept():
    document = ai([{"type": "reasoning", "reasoning": "C."}], additional_kwargs={"reasoning": ITEM})
    assert [part.text for part in read(document).parts] == ["A.\n\nB.", "C."]


def test_geminis_thought_is_a_thinking_block():
    call = {"functionCall": {"name": "fare", "args": ARGS}, "thoughtSignature": "c2ln"}
    contents = [{"role": "model", "parts": [{"text": "Hm.", "thought": True}, call]}]
    data = chatcodec.convert(contents, "langchain-js").value[0]["data"]
    assert data["content"] == [{"type": "thinking", "thinking": "Hm."}]


def test_python_gets_its_own_name_for_gemini():
    document = ai("Yes.", response_metadata={"model_provider": "google-genai"})
    data = chatcodec.convert(document, "langchain-py").value[0]["data"]
    assert data["response_metadata"] == {"model_provider": "google_genai"}


def test_the_tokens_of_a_summed_stream_are_one_text():
    tokens = [{"type": "text", "text": text} for text in ("42", "0 kr")]
    document = ai(tokens, tool_call_chunks=[], response_metadata={"model_provider": "openai"})
    assert read(document).text == "420 kr"


def test_geminis_media_blocks_are_media():
    blocks = [
        {"type": "media", "mime_type": "audio/wav", "data": "AAAA"},
        {"type": "media", "mime_type": "application/pdf", "file_uri": "gs://fares/all.pdf"},
    ]
    document = [{"type": "human", "data": {"content": blocks}}]
    read(document)
    assert chatcodec.convert(document, "gemini").value["contents"][0]["parts"] == [
        {"inlineData": {"mimeType": "audio/wav", "data": "AAAA"}},
        {"fileData": {"mimeType": "application/pdf", "fileUri": "gs://fares/all.pdf"}},
    ]


def test_a_batch_result_keeps_its_custom_id():
    body = {"id": "chatcmpl-1", "object": "chat.completion", "choices": [{"index": 0, "message": REPLY}]}
    line = {"id": "batch_req_1", "custom_id": "r1", "response": {"body": body}}
    assert chatcodec.convert(line, "openai@chat", record=True).value == {"id": "r1", "messages": [REPLY]}


def test_a_mistaken_call_says_what_to_do():
    with pytest.raises(DecodeError, match="HumanMessage is no JSON; pass each message's model_dump"):
        chatcodec.decode([HumanMessage("Fare?")])
    with pytest.raises(DecodeError, match="unquote it"):
        chatcodec.decode(json.dumps(json.dumps([USER])))
    with pytest.raises(UsageError, match="use convert"):
        chatcodec.encode([USER], "openai")
    with pytest.raises(UsageError, match="langchain-js or langchain-py"):
        chatcodec.convert([USER], "langchain")


def test_blocks_that_langchain_left_in_openai_messages_ask_for_the_dialect():
    document = [{"role": "assistant", "content": [CALL_ITEM], "tool_calls": [CALL]}]
    with pytest.raises(DecodeError, match="would read this differently"):
        chatcodec.decode(document)
    assert chatcodec.convert(document, "openai", "langchain-py").value[0]["tool_calls"] == [CALL]


def test_a_response_with_an_empty_delta_is_no_stream():
    choice = {"index": 0, "message": REPLY, "delta": {"role": "assistant", "content": ""}}
    assert read({"object": "chat.completion", "choices": [choice]}).text == "420 kr"


def test_ollamas_thinking_is_reasoning():
    assert [(type(part), part.text) for part in read([{**REPLY, "thinking": "Hm."}]).parts] == [
        (Reasoning, "Hm."),
        (Text, "420 kr"),
    ]


def test_litellm_keeps_geminis_signature_on_the_call():
    call = {**CALL, "provider_specific_fields": {"thought_signature": "c2ln"}}
    fields = {"provider_specific_fields": {"thought_signatures": ["c2ln"]}}
    document = [{"role": "assistant", "content": None, "tool_calls": [call], **fields}]
    assert read(document).parts[0].signature == Signature("c2ln", "google")
    assert refused(document, "anthropic") == ["signature"]
    assert refused([{**REPLY, **fields}], "anthropic") == ["extra-content"]


def test_an_edit_voids_litellms_copy_of_the_thinking():
    blocks = {"thinking_blocks": [{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}]}
    message = read([{**REPLY, **blocks, "provider_specific_fields": blocks}])
    assert chatcodec.encode([replace(message, parts=message.parts[1:])], "openai").value == [REPLY]


@pytest.mark.parametrize(
    "document",
    [
        {"messages": [USER], "choices": [{"message": REPLY}]},
        {"request": {"messages": [USER]}, "response": {"choices": [{"message": REPLY}]}},
        {"messages": [USER], "completion": [REPLY]},
        {"messages": [USER], "chosen": REPLY},
        {"messages": [USER], "system_prompt": "Be brief."},
        [{**REPLY, "toolCalls": [CALL]}],
        [{**USER, "attachments": [{"file_id": "file-1"}]}],
    ],
)
def test_content_under_another_clients_key_is_not_dropped(document):
    assert chatcodec.convert(document, "openai").value == document
    assert refused(document, "langchain4j") == ["extra-content"]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"custom_id": "r1", "response": None, "error": {"code": "batch_expired"}}, "holds no reply"),
        ({"model": "qwen", "message": REPLY, "done": True}, "if 'message' holds the messages"),
        ({"prompt": [USER], "chosen": [REPLY], "rejected": [REPLY]}, "if 'prompt' holds the messages"),
        ([{"type": "SYSTEM"}], r"\$\[0\]: a SYSTEM message has no `text`"),
    ],
)
def test_an_error_names_the_cause(document, message):
    with pytest.raises(DecodeError, match=message):
        chatcodec.decode(document)


@pytest.mark.parametrize(
    ("message", "to"),
    [
        ({**USER, "content": "\N{SHIP}" * 11}, "langchain4j"),
        ({**USER, "content": "x" * 21}, "langchain4j-flat"),
        ({**REPLY, "content": [{"type": "text", "text": "x" * 10}] * 2}, "langchain4j"),
        ({**REPLY, "reasoning": "x" * 21}, "langchain4j@1.24"),
        (
            {**REPLY, "tool_calls": [{**CALL, "function": {"name": "f", "arguments": "1" * 21}}]},
            "langchain4j",
        ),
    ],
)
def test_text_that_jackson_would_refuse_is_refused(message, to, monkeypatch):
    monkeypatch.setattr(java, "LONGEST_STRING", 20)
    assert refused([message], to) == ["long-text"]
    assert not chatcodec.convert([{**USER, "content": "x" * 20}], to).losses


PDF = {"type": "base64", "media_type": "application/pdf", "data": "JVBERi0xLjQK"}
CLIP = {"type": "video", "url": "https://example.com/a.mp4", "mime_type": "video/mp4"}
CUT = {"start_offset": "10s"}


@pytest.mark.parametrize(
    ("block", "to"),
    [
        ({"type": "document", "source": PDF, "context": "Old"}, "anthropic"),
        ({"type": "file", "url": "https://example.com/a.pdf", "extras": {"context": "Old"}}, "anthropic"),
        (CLIP | {"video_metadata": CUT}, "gemini"),
        (CLIP | {"extras": {"video_metadata": CUT}}, "gemini"),
        ({"type": "media", "mimeType": "video/mp4", "data": "AAAA", "videoMetadata": CUT}, "gemini"),
    ],
)
def test_what_a_model_is_told_about_media_is_content(block, to):
    document = [{"type": "human", "data": {"content": [block]}}]
    read(document)
    assert refused(document, to) == ["extra-content"]


def test_an_applications_own_keys_on_a_message_are_metadata():
    document = ai("Hi", additional_kwargs={"context": "billing", "type": "greeting"})
    assert chatcodec.convert(document, "anthropic").loss_codes == ["unknown-key", "unknown-key"]


def test_a_computers_screenshot_does_not_pass_for_a_functions_output():
    call = {"type": "computer_call", "id": "cu_1", "call_id": "c1", "action": {"type": "screenshot"}}
    result = {
        "content": [{"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}],
        "tool_call_id": "c1",
        "additional_kwargs": {"type": "computer_call_output"},
    }
    document = [*ai([call]), {"type": "tool", "data": result}]
    assert refused(document, "openai-responses") == ["extra-content"]
    assert not chatcodec.convert(document, "langchain-js").losses

"""LangChain messages of either language: every shape, class and family of blocks."""

from chatcodec.model import jsontext
from tests.properties import wire_anthropic, wire_openai, wire_responses
from tests.properties.dice import ABSENT, Calls

_CLASSES = {"ai": "AIMessage", "generic": "ChatMessage"}
_ESCAPE = "__lc_escaped__"


def _escaped(value):
    if isinstance(value, dict):
        if "lc" in value or value.keys() == {_ESCAPE}:
            return {_ESCAPE: value}
        return {key: _escaped(item) for key, item in value.items()}
    return list(map(_escaped, value)) if isinstance(value, list) else value


class LangChain:
    def __init__(self, dice, dialect):
        self.dice, self.calls = dice, Calls(dice)
        self.javascript = dialect == "langchain-js"
        self.legacy = dialect.endswith("-functions")
        self.shape = dice.pick("stored", "stored", "stored", "constructor", "flat", "mixed")

    def messages(self):
        return self.calls.history(self.result, self.human, self.ai, self.ai, self.other)

    def request(self, messages):
        return self.dice.object(messages=messages, context=self.dice.maybe(self.dice.mapping))

    def message(self, kind, content, kwargs=(), metadata=(), chunk=False, **fields):
        dice = self.dice
        data = {
            "content": content,
            "additional_kwargs": dice.object(kwargs) or dice.pick({}, {}, ABSENT, None),
            "response_metadata": dice.object(metadata) or dice.pick({}, {}, ABSENT, None),
            "name": dice.maybe(dice.token, "", share=0.15),
            "id": dice.maybe(lambda: dice.pick(dice.token, dice.token, dice.token, 7), ""),
            **fields,
        }
        if self.javascript and isinstance(content, list) and content and dice.chance(0.2):
            data |= {"content_blocks": content, "content": dice.pick(ABSENT, lambda: content)}
            data["response_metadata"] = dice.object(metadata, output_version="v1")
        name = _CLASSES.get(kind, f"{kind.title()}Message") + ("Chunk" if chunk else "")
        tag = name if chunk and not self.javascript else kind
        if not self.javascript:
            data |= {"type": dice.pick(tag, tag, ABSENT), "example": dice.pick(ABSENT, ABSENT, False)}
        return self.shaped(tag, name, dice.object(data))

    def shaped(self, tag, name, data):
        dice, shape = self.dice, self.shape
        if shape == "mixed":
            shape = dice.pick("stored", "constructor", "flat", "role", "short")
        escaped = {key: _escaped(value) for key, value in data.items()}
        if shape == "constructor":
            module = (
                ["langchain_core", "messages"] if self.javascript else ["langchain", "schema", "messages"]
            )
            return dice.object(lc=1, type="constructor", id=[*module, name], kwargs=escaped)
        if shape == "flat":
            return {**(escaped if self.javascript and "id" not in data else data), "type": tag}
        said = data.get("content")
        role = {"human": dice.pick("human", "user"), "ai": dice.pick("ai", "assistant")}.get(tag, tag)
        if shape == "role" and tag in ("human", "ai", "system", "tool"):
            return {key: value for key, value in data.items() if key != "type"} | {"role": role}
        if shape == "short" and tag in ("human", "ai", "system") and isinstance(said, str):
            old = {"type": tag, "text": said} if self.javascript else [role, said]
            return dice.pick([role, said], old, said if tag == "human" else old)
        return dice.object(type=dice.cased(tag), data=escaped if self.javascript else data)

    def standard_media(self):
        dice = self.dice
        kind, mime_type = dice.pick(
            ("image", "image/png"),
            ("audio", "audio/wav"),
            ("video", "video/mp4"),
            ("file", "application/pdf"),
        )
        if dice.chance(0.4):
            keys, pocket = ("data", "id", "mime_type"), "metadata"
            layout = {"source_type": None}
        elif self.javascript:
            keys, pocket, layout = ("data", "fileId", "mimeType"), "metadata", {}
        else:
            keys, pocket, layout = (
                ("base64", "file_id", "mime_type"),
                "extras",
                {"id": dice.maybe(dice.token)},
            )
        source_type, source = dice.pick(
            ("base64", {keys[0]: dice.base64(), keys[2]: mime_type}),
            ("url", {"url": dice.url_or_data(mime_type), keys[2]: dice.maybe(mime_type)}),
            ("id", {keys[1]: dice.pick("file-", "file_", "") + dice.token()}),
        )
        if "source_type" in layout:
            layout["source_type"] = source_type
        details = dice.object(filename=dice.maybe(dice.token, ""), detail=dice.maybe("high"))
        more = {pocket: dice.maybe(details, {}), "filename": dice.maybe(dice.token, share=0.1)}
        return dice.object(layout | source | more, type=kind, cache_control=wire_openai.cache_control(dice))

    def text_block(self):
        dice = self.dice
        start = "startIndex" if self.javascript else "start_index"

        def citation():
            return dice.object({start: 0}, type="citation", url=dice.url(), title=dice.maybe(dice.token))

        return dice.object(
            type="text",
            text=dice.text_or_blank(),
            annotations=dice.maybe(lambda: dice.some(citation, 1, 2), [], share=0.2),
            extras=dice.maybe(lambda: dice.object(signature=dice.base64()), {}, share=0.15),
            index=dice.maybe(0, share=0.1),
        )

    def block(self):
        dice = self.dice
        plain = {
            "type": "text-plain",
            "text": dice.text(),
            "mimeType" if self.javascript else "mime_type": "a/b",
        }
        return dice.pick(
            lambda: {"type": "text", "text": dice.text_or_blank()},
            self.text_block,
            dice.text_or_blank,
            lambda: wire_openai.part(dice),
            lambda: wire_anthropic.media(dice),
            self.standard_media,
            self.standard_media,
            lambda: dice.pick(
                plain, dice.unknown_part, {"type": "non_standard", "value": dice.unknown_part()}
            ),
        )

    def reply_block(self):
        dice = self.dice

        def standard():
            signature = dice.maybe(dice.base64, share=0.5)
            signed = (
                {"signature": signature} if self.javascript else {"extras": dice.object(signature=signature)}
            )
            block_id = dice.maybe(lambda: dice.pick("rs_", "lc_") + dice.token())
            return dice.object(signed, type="reasoning", reasoning=dice.text_or_blank(), id=block_id)

        def bedrock():
            thought = dice.object(text=dice.text(), signature=dice.maybe(dice.base64, share=0.7))
            return dice.object(type="reasoning_content", reasoning_content=thought)

        return dice.pick(
            self.text_block,
            self.block,
            lambda: wire_anthropic.thinking(dice),
            lambda: wire_responses.reasoning(dice),
            standard,
            lambda: dice.pick(bedrock, wire_anthropic.server_block(dice), wire_responses.built_in_call(dice)),
        )

    def content(self, block):
        return self.dice.some(block) if self.dice.chance(0.4) else self.dice.text_or_blank()

    def human(self):
        return self.message(
            "human", self.content(self.block), chunk=not self.javascript and self.dice.chance(0.03)
        )

    def other(self):
        dice = self.dice
        content = self.content(self.block)
        return dice.pick(
            lambda: self.message("system", content),
            lambda: self.message("system", content, {"__openai_role__": "developer"}),
            lambda: self.message(
                "generic" if self.javascript else "chat", content, role=dice.pick("critic", "user")
            ),
            lambda: self.message(
                "remove", [] if self.javascript else "", id=dice.pick("7", "__remove_all__")
            ),
            lambda: {"type": "x_message", "data": {"content": dice.text()}},
        )

    def result(self):
        dice = self.dice
        call_id, name = self.calls.result()
        content = self.content(self.block)
        if self.legacy != dice.chance(0.03):
            return self.message("function", content, name=name)
        return self.message(
            "tool",
            {"x_said": dice.value()} if self.javascript and dice.chance(0.1) else content,
            name=dice.maybe(name),
            tool_call_id=call_id,
            artifact=dice.maybe(dice.value),
            status=dice.maybe(lambda: dice.pick("success", "error"), share=0.7),
        )

    def ai(self):
        dice = self.dice
        content = self.content(self.reply_block)
        kwargs, metadata, fields = {}, {}, {}
        if dice.chance(0.4):
            kwargs, metadata, fields = self.beside_reply()
        fields |= {key: dice.pick([], [], ABSENT) for key in ("tool_calls", "invalid_tool_calls")}
        chunk = dice.chance(0.1)
        if chunk:
            fields["tool_call_chunks"] = []
        if dice.chance(0.5):
            content = dice.pick("", content, content)
            if self.legacy != dice.chance(0.03):
                kwargs["function_call"] = wire_openai.function(dice, self.calls.call()[1], dice.arguments())
            else:
                self.add_calls(content, kwargs, fields)
        return self.message("ai", content, kwargs, metadata, chunk, **fields)

    def beside_reply(self):
        dice = self.dice
        kwargs = {
            "reasoning_content": dice.maybe(dice.text, "", share=0.2),
            "refusal": dice.maybe(dice.text, share=0.15),
            "reasoning": dice.maybe(lambda: wire_responses.reasoning(dice), share=0.1),
        }
        metadata = {
            "model_provider": dice.maybe(lambda: dice.pick("anthropic", "openai", "google_genai", "bedrock")),
            dice.pick("model_name", "model"): dice.maybe(dice.token, ""),
            dice.pick("finish_reason", "stop_reason"): dice.maybe("stop"),
            "token_usage": dice.maybe(lambda: wire_openai.usage(dice)),
            "output_version": dice.maybe("v1", share=0.15),
        }
        details = dice.maybe(lambda: dice.object(cache_read=2, audio=dice.maybe(0)), {})
        counts = {"input_tokens": 9, "output_tokens": 4, "total_tokens": 13, "input_token_details": details}
        return kwargs, metadata, {"usage_metadata": dice.maybe(lambda: dice.object(counts), share=0.5)}

    def add_calls(self, content, kwargs, fields):
        """Each call in its list, and in some of the other places where integrations repeat it."""
        dice = self.dice
        fields |= {"tool_calls": [], "invalid_tool_calls": []}
        place = -1
        has_raw, block = dice.chance(0.3), dice.pick(None, "tool_use", "function_call", "tool_call")
        for index in range(dice.pick(1, 2, 1, 3)):
            call_id, name = self.calls.call()
            call_id = None if dice.chance(0.07) else call_id
            arguments = None if dice.chance(0.15) else dice.mapping()
            text = dice.broken_arguments() if arguments is None else dice.as_text(arguments)
            listed = {"name": name, "id": call_id}
            # LangChain makes a chunk's two lists anew from its fragments, so they hold nothing of their own.
            entry_of = dice.without_unknown_keys if "tool_call_chunks" in fields else dice.object
            if arguments is None:
                error = dice.maybe(f"cannot parse {text}")
                entry = entry_of(listed, args=text, error=error, type="invalid_tool_call")
                fields["invalid_tool_calls"].append(entry)
            else:
                fields["tool_calls"].append(
                    entry_of(listed, args=arguments, type=dice.pick("tool_call", ABSENT))
                )
            if "tool_call_chunks" in fields:
                fields["tool_call_chunks"].append(
                    dice.object(listed, args=text, index=index, type="tool_call_chunk")
                )
            if call_id is None:
                continue
            if dice.chance(0.05):
                # A copy that an application's edit left behind.
                arguments = {"x_old": dice.token()}
                text = jsontext.text_of(arguments)
            raw = wire_openai.call(dice, call_id, name, text)
            if has_raw:
                kwargs.setdefault("tool_calls", []).append(raw)
            if dice.chance(0.2):
                kwargs.setdefault("__gemini_function_call_thought_signatures__", {})[call_id] = dice.base64()
            if block and isinstance(content, list) and (arguments is not None or block == "function_call"):
                place = dice.pick(len(content), min(place + 1, len(content)))
                content.insert(place, self.call_block(block, call_id, name, arguments, text))

    def call_block(self, kind, call_id, name, arguments, text):
        dice = self.dice
        if kind == "function_call":
            return wire_responses.function_call(dice, call_id, name, text)
        if kind == "tool_call":
            return dice.object(type=kind, id=call_id, name=name, args=arguments)
        if dice.chance(0.2):
            return wire_anthropic.tool_use(dice, call_id, name, {}, partial_json=text)
        return wire_anthropic.tool_use(dice, call_id, name, arguments)

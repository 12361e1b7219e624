"""Chat Completions documents, with what compatible servers add."""

from tests.properties.dice import ABSENT, Calls


def cache_control(dice):
    return dice.maybe(lambda: dice.object(type="ephemeral", ttl=dice.maybe("1h")), share=0.1)


def part(dice, *kinds):
    def inner(kind, **fields):
        return {"type": kind, kind: dice.object(fields)}

    def file():
        by_id = {"file_id": f"file-{dice.token()}"}
        source = dice.pick(by_id, {"file_data": f"data:application/pdf;base64,{dice.base64()}"})
        return inner("file", **source, filename=dice.maybe(dice.token, ""))

    def image():
        if dice.chance(0.15):
            return {"type": "image_url", "image_url": dice.url_or_data("image/png")}
        detail = dice.maybe(lambda: dice.pick("low", "auto", "high", "original", "HIGH"))
        return inner("image_url", url=dice.url_or_data("image/png"), detail=detail)

    makers = {
        "text": lambda: {"type": "text", "text": dice.text_or_blank()},
        "refusal": lambda: {"type": "refusal", "refusal": dice.text_or_blank()},
        "image": image,
        "audio": lambda: inner("input_audio", data=dice.base64(), format=dice.pick("wav", "mp3", "flac")),
        "video": lambda: inner("video_url", url=dice.url_or_data("video/mp4")),
        "file": file,
        "unknown": dice.unknown_part,
    }
    made = makers[dice.pick("text", *(kinds or makers))]()
    mark = dice.maybe(lambda: dice.object(mode="explicit", ttl=dice.maybe("30m")), share=0.08)
    return dice.object(made, cache_control=cache_control(dice), prompt_cache_breakpoint=mark)


def function(dice, name, arguments):
    return dice.object(name=name, arguments=arguments)


def call(dice, call_id, name, arguments):
    def signed():
        return dice.object(google=dice.object(thought_signature=dice.base64()))

    def by_litellm():
        return dice.object(thought_signature=dice.base64())

    place = dice.pick({"extra_content": signed}, {"provider_specific_fields": by_litellm})
    return dice.object(
        {key: dice.maybe(make, {}, share=0.15) for key, make in place.items()},
        id=call_id,
        type=dice.pick("function", "function", "function", ABSENT),
        function=function(dice, name, arguments),
    )


def usage(dice):
    return dice.object(
        prompt_tokens=11,
        completion_tokens=dice.pick(7, 0),
        total_tokens=dice.maybe(18, share=0.8),
        prompt_tokens_details=dice.maybe(lambda: dice.object(cached_tokens=3, audio_tokens=0), {}),
    )


class OpenAI:
    def __init__(self, dice, dialect):
        self.dice, self.calls = dice, Calls(dice)
        self.legacy = dialect.endswith("-functions")

    def messages(self):
        return self.calls.history(self.result, self.user, self.assistant, self.assistant, self.other)

    def request(self, messages):
        dice = self.dice
        if dice.chance(0.25):
            return self.response()
        tools = dice.maybe(lambda: dice.some(self.tool, 1, 2), [], share=0.5)
        return dice.object(
            {"messages": messages, "functions" if self.legacy else "tools": tools},
            model=dice.maybe(dice.token),
            parallel_tool_calls=dice.maybe(False),
        )

    def response(self):
        dice = self.dice

        def choice(index):
            reason = dice.maybe("stop", share=0.8)
            return dice.object(index=index, message=self.assistant(), finish_reason=reason, logprobs=None)

        return dice.object(
            object=dice.maybe("chat.completion", share=0.8),
            created=dice.maybe(1700000000),
            model=dice.maybe(dice.token, share=0.8),
            choices=[choice(index) for index in range(dice.pick(1, 1, 2))],
            usage=dice.maybe(lambda: usage(dice), {}, share=0.7),
        )

    def tool(self):
        dice = self.dice
        definition = dice.object(
            name=dice.token(),
            description=dice.maybe(dice.text, ""),
            parameters=dice.maybe(lambda: {"type": "object", "properties": dice.mapping()}, {}, share=0.7),
            strict=dice.maybe(True, False),
        )
        if self.legacy:
            return definition
        return dice.unknown_part() if dice.chance(0.15) else dice.object(type="function", function=definition)

    def content(self, *kinds):
        dice = self.dice
        if dice.chance(0.35):
            return dice.some(lambda: part(dice, *kinds))
        return None if dice.chance(0.05) else dice.text_or_blank()

    def spoken(self, role, content, **fields):
        dice = self.dice
        labels = {"name": dice.maybe(dice.token, "", share=0.15), "id": dice.maybe(dice.token, share=0.05)}
        return dice.object({"role": dice.cased(role), "content": content, **labels, **fields})

    def user(self):
        return self.spoken("user", self.content())

    def other(self):
        return self.spoken(self.dice.pick("system", "system", "developer", "critic"), self.content("text"))

    def result(self):
        dice = self.dice
        call_id, name = self.calls.result()
        if self.legacy != dice.chance(0.03):
            return self.spoken("function", self.content("text"), name=name)
        content = self.content("text", "image")
        return self.spoken("tool", content, tool_call_id=call_id, name=dice.maybe(name))

    def tool_call(self):
        dice = self.dice
        call_id, name = self.calls.call()
        if dice.chance(0.1):
            return dice.object(id=call_id, type="custom", custom=dice.object(name=name, input=dice.text()))
        arguments = dice.mapping() if dice.chance(0.1) else dice.arguments()
        return call(dice, dice.maybe(call_id, "", share=0.93), name, arguments)

    def assistant(self):
        dice = self.dice
        fields = {"tool_calls": dice.maybe(None, [])}
        content = self.content("text", "refusal", "unknown")
        if dice.chance(0.5):
            content = dice.pick(None, content, "", ABSENT)
            if self.legacy != dice.chance(0.03):
                fields["function_call"] = function(dice, self.calls.call()[1], dice.arguments())
            else:
                fields["tool_calls"] = dice.some(self.tool_call, 1)
        if dice.chance(0.4):
            fields |= self.rare_fields()
        return self.spoken("assistant", content, **fields)

    def rare_fields(self):
        dice = self.dice

        def annotation():
            span = dice.object(url=dice.url(), title=dice.maybe(dice.token), start_index=0, end_index=3)
            return dice.object(type="url_citation", url_citation=span)

        thought = dice.text()

        def detail():
            said = dice.pick(
                {"type": "reasoning.text", "text": thought, "signature": dice.maybe(dice.base64, "")},
                {"type": "reasoning.summary", "summary": thought},
                {"type": "reasoning.encrypted", "data": dice.base64()},
            )
            origin = dice.maybe(lambda: dice.pick("anthropic-claude-v1", "openai-responses-v1", "unknown"))
            return dice.object(said, id=dice.maybe(dice.token), format=origin, index=dice.maybe(0))

        def block():
            thinking = {
                "type": "thinking",
                "thinking": thought,
                "signature": dice.maybe(dice.base64, share=0.8),
            }
            return dice.object(dice.pick(thinking, {"type": "redacted_thinking", "data": dice.base64()}))

        listed = dice.pick(
            {}, lambda: {"reasoning_details": [detail()]}, lambda: {"thinking_blocks": [block()]}
        )

        def by_litellm():
            signatures = dice.maybe(lambda: [dice.base64()], [])
            return dice.object(dice.pick({}, listed), thought_signatures=signatures, refusal=None)

        return listed | {
            "provider_specific_fields": dice.maybe(by_litellm, {}),
            "refusal": dice.maybe(dice.text, ""),
            "weight": dice.maybe(lambda: dice.pick(0, 1)),
            "annotations": dice.maybe(lambda: dice.some(annotation, 1, 2), []),
            "audio": dice.maybe(lambda: dice.object(id=dice.token()), share=0.1),
            dice.pick("reasoning_content", "reasoning"): dice.maybe(thought, ""),
        }

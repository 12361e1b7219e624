"""Anthropic Messages documents. LangChain's content holds the same blocks."""

from tests.properties.dice import Calls
from tests.properties.wire_openai import cache_control


def media(dice):
    kind, mime_type = dice.pick(("image", "image/png"), ("document", "application/pdf"))
    source = dice.pick(
        lambda: {"type": "base64", "media_type": mime_type, "data": dice.base64()},
        lambda: {"type": "url", "url": dice.url()},
        lambda: {"type": "file", "file_id": f"file_{dice.token()}"},
    )
    block = {"type": kind, "source": dice.object(source), "cache_control": cache_control(dice)}
    if kind == "document":
        block |= {"title": dice.maybe(dice.token, ""), "context": dice.maybe(dice.text, share=0.1)}
        if dice.chance(0.2):
            block["source"] = dice.object(type="text", media_type="text/plain", data=dice.text())
    return dice.object(block)


def thinking(dice):
    if dice.chance(0.25):
        return dice.object(type="redacted_thinking", data=dice.base64())
    signature = dice.maybe(dice.base64, "", share=0.85)
    return dice.object(type="thinking", thinking=dice.text_or_blank(), signature=signature)


def tool_use(dice, call_id, name, arguments, **more):
    fields = {"id": call_id, "name": name, "input": arguments, "cache_control": cache_control(dice)}
    return dice.object(fields, type="tool_use", **more)


def server_block(dice):
    return dice.object(type="server_tool_use", id=dice.token(), name="web_search", input=dice.mapping())


class Anthropic:
    def __init__(self, dice, dialect):
        self.dice, self.calls = dice, Calls(dice)

    def messages(self):
        return self.calls.history(self.results, self.user, self.assistant, self.assistant, self.response)

    def request(self, messages):
        dice = self.dice
        return dice.object(
            model=dice.maybe(dice.token),
            max_tokens=dice.maybe(1024),
            system=dice.maybe(lambda: self.content(self.text), "", []),
            messages=messages,
            tools=dice.maybe(lambda: dice.some(self.tool, 1, 2), []),
        )

    def batch_result(self):
        dice = self.dice
        result = dice.object(type="succeeded", message=self.response())
        return dice.object(custom_id=dice.token(), result=result)

    def response(self):
        dice = self.dice
        cached = dice.maybe(lambda: dice.pick(100, 0))
        return dice.object(
            id=dice.maybe(dice.token, share=0.8),
            type="message",
            role="assistant",
            model=dice.token(),
            content=dice.some(self.reply_block),
            stop_reason=dice.maybe("end_turn", share=0.8),
            stop_sequence=dice.maybe(dice.token, share=0.1),
            usage=dice.object(input_tokens=10, output_tokens=5, cache_read_input_tokens=cached),
        )

    def tool(self):
        dice = self.dice
        if dice.chance(0.2):
            return dice.object(type="web_search_20250305", name="web_search")
        return dice.object(
            name=dice.token(),
            description=dice.maybe(dice.text, ""),
            input_schema={"type": "object", "properties": dice.mapping()},
            cache_control=cache_control(dice),
        )

    def text(self, **more):
        dice = self.dice
        return dice.object(type="text", text=dice.text_or_blank(), cache_control=cache_control(dice), **more)

    def cited_text(self):
        dice = self.dice

        def citation():
            web = {"type": "web_search_result_location", "url": dice.url(), "encrypted_index": dice.token()}
            page = {"type": "page_location", "document_index": 0, "start_page_number": 1}
            return dice.object(dice.pick(web, page), title=dice.maybe(dice.token), cited_text=dice.text())

        return self.text(citations=dice.maybe(lambda: dice.some(citation, 1, 2), []))

    def content(self, block):
        return self.dice.some(block) if self.dice.chance(0.6) else self.dice.text_or_blank()

    def user_block(self):
        dice = self.dice
        return dice.pick(self.text, self.text, lambda: media(dice), lambda: media(dice), dice.unknown_part)

    def reply_block(self):
        dice = self.dice

        def call():
            return tool_use(dice, *self.calls.call(), dice.mapping())

        return dice.pick(self.cited_text, call, call, lambda: thinking(dice), lambda: server_block(dice))

    def turn(self, role, content):
        return self.dice.object(role=self.dice.cased(role), content=content)

    def user(self):
        if self.dice.chance(0.1):
            return self.turn("system", self.content(self.text))
        return self.turn("user", self.content(self.user_block))

    def assistant(self):
        return self.turn("assistant", self.content(self.reply_block))

    def results(self):
        dice = self.dice

        def result():
            return dice.object(
                type="tool_result",
                tool_use_id=self.calls.result()[0],
                content=dice.maybe(lambda: self.content(self.user_block), share=0.9),
                is_error=dice.maybe(True, False),
                cache_control=cache_control(dice),
            )

        before = [self.user_block()] if dice.chance(0.1) else []
        return self.turn("user", before + dice.some(result, 1, 2) + dice.some(self.user_block, 0, 1))

"""What ChatMessageSerializer wrote in any release, and the flat file store."""

from tests.properties.dice import ABSENT, Calls


class LangChain4j:
    def __init__(self, dice, dialect):
        self.dice, self.calls = dice, Calls(dice)

    def messages(self):
        return self.calls.history(self.result, self.user, self.ai, self.ai, self.other)

    def request(self, messages):
        return self.dice.object(messages=messages, updatedAt=self.dice.maybe(self.dice.token))

    def tagged(self, tag, **fields):
        if isinstance(attributes := fields.get("attributes"), dict) and self.dice.chance(0.3):
            said = (fields.get(key) for key in ("text", "contents", "toolExecutionRequests"))
            attributes |= (
                {"cache_control": "ephemeral"} if any(each and each is not ABSENT for each in said) else {}
            )
        return self.dice.object(fields, type=self.dice.cased(tag))

    def source(self, mime_type, **more):
        dice = self.dice
        where = dice.pick(
            lambda: {"url": dice.url_or_data(mime_type), "mimeType": dice.maybe(mime_type)},
            lambda: {"base64Data": dice.base64(), "mimeType": dice.maybe(mime_type, share=0.9)},
        )
        return dice.object(where, **more)

    def content(self):
        dice = self.dice
        if not dice.chance(0.5):
            return self.tagged("TEXT", text=dice.text_or_blank())
        detail = dice.maybe(lambda: dice.pick("LOW", "AUTO", "HIGH", "MEDIUM", "ULTRA_HIGH"), share=0.9)
        return dice.pick(
            lambda: self.tagged("IMAGE", image=self.image(), detailLevel=detail),
            lambda: self.tagged("AUDIO", audio=self.source("audio/wav")),
            lambda: self.tagged("AUDIO", audio=dice.object(binaryData=dice.base64(), mimeType="audio/mp3")),
            lambda: self.tagged("VIDEO", video=self.source("video/mp4")),
            lambda: self.tagged("PDF", pdfFile=self.source("application/pdf")),
            lambda: self.tagged("TEXT_FILE", textFile=self.source("text/plain")),
            lambda: dice.unknown_part("X_PART"),
        )

    def image(self):
        return self.source("image/png", revisedPrompt=self.dice.maybe(self.dice.text, share=0.1))

    def attributes(self, **known):
        dice = self.dice
        given = {key: value for key, value in known.items() if dice.chance(0.25)}
        return dice.maybe(lambda: dice.object(dice.pick({}, dice.mapping) | given), {}, share=0.5)

    def user(self):
        dice = self.dice
        said = {"text": dice.text_or_blank()} if dice.chance(0.15) else {"contents": dice.some(self.content)}
        return self.tagged("USER", name=dice.maybe(dice.token, ""), attributes=self.attributes(), **said)

    def other(self):
        dice = self.dice
        return dice.pick(
            lambda: self.tagged("SYSTEM", text=dice.text_or_blank()),
            lambda: self.tagged("SYSTEM", text=dice.text(), attributes=self.attributes()),
            lambda: self.tagged(
                "CUSTOM", attributes=dice.object(role="critic", content=dice.text_or_blank())
            ),
            lambda: self.tagged("CUSTOM", attributes=dice.mapping()),
            lambda: dice.unknown_part("X_MESSAGE"),
        )

    def tool_request(self):
        dice = self.dice
        call_id, name = self.calls.call()
        arguments = dice.maybe(dice.arguments, share=0.95)
        return dice.object(id=dice.maybe(call_id, "", share=0.85), name=name, arguments=arguments)

    def ai(self):
        dice = self.dice
        requests = dice.some(self.tool_request, 1) if dice.chance(0.5) else []
        if len(requests) == 1 and dice.chance(0.2):
            calls = {"toolExecutionRequest": requests[0]}
        else:
            calls = {"toolExecutionRequests": requests or dice.maybe(None, [])}
        attributes = self.attributes(
            thinking_signature=dice.base64(),
            encrypted_reasoning=dice.base64(),
            redacted_thinking=dice.some(dice.base64, 0, 2),
            generated_images=dice.some(self.image, 0, 2),
            server_tool_results=[{"toolUseId": dice.token()}],
            **{f"thought_signature_{each['id']}": dice.base64() for each in requests if each.get("id")},
        )
        text = dice.pick(dice.text_or_blank, None, ABSENT if requests else dice.text)
        return self.tagged(
            "AI", text=text, thinking=dice.maybe(dice.text, ""), attributes=attributes, **calls
        )

    def result(self):
        dice = self.dice
        call_id, name = self.calls.result()
        said = {"contents": dice.some(self.content)} if dice.chance(0.4) else {"text": dice.text_or_blank()}
        return self.tagged(
            "TOOL_EXECUTION_RESULT",
            id=dice.maybe(call_id, "", share=0.85),
            toolName=dice.maybe(name, "", share=0.8),
            isError=dice.maybe(True, False),
            attributes=self.attributes(found_tools=[dice.token()]),
            **said,
        )


class Flat(LangChain4j):
    def messages(self):
        dice = self.dice
        tags = ("userMessage", "aiMessage", "systemMessage", "userMessage", "noteMessage")
        return dice.some(lambda: self.tagged(dice.pick(*tags), message=self.message()), 1)

    def message(self):
        return None if self.dice.chance(0.1) else self.dice.text_or_blank()

"""Gemini generateContent documents, as the REST API and the Python SDK spell them."""

import re

from tests.properties.dice import ABSENT, Calls


class Gemini:
    def __init__(self, dice, dialect):
        self.dice, self.calls = dice, Calls(dice)
        self.from_sdk = dice.chance(0.35)
        self.has_ids = dice.chance(0.5)

    def object(self, fields=(), /, **more):
        fields = {**dict(fields), **more}
        if self.from_sdk:
            fields = {re.sub("[A-Z]", r"_\g<0>", key).lower(): value for key, value in fields.items()}
        return self.dice.object(fields)

    def base64(self):
        data = self.dice.base64()
        return data.replace("+/", "-_") if self.from_sdk else data

    def messages(self):
        return self.calls.history(self.results, self.user, self.model, self.model)

    def request(self, messages):
        dice = self.dice
        if dice.chance(0.2):
            candidate = self.object(content=self.model(), finishReason=dice.maybe("STOP", share=0.8))
            counts = {"promptTokenCount": 9, "candidatesTokenCount": 4, "totalTokenCount": 15}
            usage = dice.maybe(lambda: self.object(counts, thoughtsTokenCount=dice.maybe(2)), share=0.8)
            return self.object(
                candidates=[candidate], usageMetadata=usage, modelVersion=dice.maybe(dice.token)
            )
        return self.object(
            contents=messages,
            systemInstruction=dice.maybe(self.instruction),
            tools=dice.maybe(lambda: dice.some(self.tool, 1, 2), []),
            generationConfig=dice.maybe(dice.mapping),
        )

    def instruction(self):
        return self.object(parts=self.dice.some(self.text, 1, 2), role=self.dice.maybe("user"))

    def tool(self):
        dice = self.dice

        def declaration():
            schema = dice.maybe(lambda: {"type": "object", "properties": dice.mapping()}, share=0.8)
            described = {"name": dice.token(), "description": dice.maybe(dice.text, "")}
            return self.object(described, **{dice.pick("parameters", "parametersJsonSchema"): schema})

        if dice.chance(0.2):
            return self.object(googleSearch={})
        return self.object(functionDeclarations=dice.some(declaration, 1, 2))

    def part(self, **payload):
        # The SDK's plain dump has every field.
        unused = (
            dict.fromkeys(("text", "inlineData", "functionCall", "thought")) if self.dice.chance(0.1) else {}
        )
        return self.object(unused | payload)

    def text(self, **more):
        return self.part(text=self.dice.text_or_blank(), **more)

    def media(self):
        dice = self.dice
        mime_type = dice.pick("image/png", "audio/wav", "video/mp4", "application/pdf")
        if dice.chance(0.4):
            return self.part(
                fileData=self.object(fileUri=dice.url(), mimeType=dice.maybe(mime_type, share=0.8))
            )
        return self.part(inlineData=self.object(mimeType=mime_type, data=self.base64()))

    def turn(self, role, parts):
        return self.dice.object(role=role, parts=parts)

    def user(self):
        dice = self.dice
        parts = dice.some(lambda: dice.pick(self.text, self.media), dice.pick(1, 1, 0))
        return self.turn(dice.pick(dice.cased("user"), "user", "user", ABSENT), parts)

    def model(self):
        dice = self.dice

        def part():
            signed = {"thoughtSignature": dice.maybe(self.base64, "")}
            if dice.chance(0.4):
                call_id, name = self.calls.call()
                arguments = dice.maybe(dice.mapping, share=0.9)
                call = self.object(id=call_id if self.has_ids else ABSENT, name=name, args=arguments)
                return self.part(functionCall=call, **signed)
            return dice.pick(
                lambda: self.text(**signed),
                lambda: self.text(thought=dice.pick(True, True, False), **signed),
                self.media,
                lambda: self.part(executableCode={"language": "PYTHON", "code": dice.text()}, **signed),
            )

        return self.turn(dice.cased("model"), dice.some(part, dice.pick(1, 1, 0)))

    def results(self):
        dice = self.dice

        def result():
            call_id, name = self.calls.result()
            said = dice.pick(
                lambda: {"output": dice.text_or_blank()},
                dice.mapping,
                lambda: {dice.pick("error", "output", "result"): dice.value()},
            )
            parts = dice.maybe(lambda: [self.media()], [], share=0.1)
            fields = {
                "id": call_id if self.has_ids else ABSENT,
                "name": name,
                "response": said,
                "parts": parts,
            }
            return self.part(functionResponse=self.object(fields))

        return self.turn(
            dice.pick("user", "user", "function"), dice.some(result, 1, 2) + dice.some(self.text, 0, 1)
        )

"""OpenAI Responses documents. LangChain's content holds some of the same items."""

from tests.properties.dice import ABSENT, Calls


def reasoning(dice):
    def texts(kind):
        return dice.some(lambda: dice.object(type=kind, text=dice.text()), 0, 2)

    return dice.object(
        type="reasoning",
        id=dice.maybe(f"rs_{dice.token()}", share=0.9),
        summary=texts("summary_text"),
        content=dice.maybe(lambda: texts("reasoning_text"), share=0.15),
        encrypted_content=dice.maybe(dice.base64, "", share=0.6),
    )


def function_call(dice, call_id, name, arguments):
    labels = {"id": dice.maybe(f"fc_{dice.token()}"), "status": dice.maybe("completed")}
    return dice.object(labels, type="function_call", call_id=call_id, name=name, arguments=arguments)


def built_in_call(dice):
    return dice.object(type="web_search_call", id=f"ws_{dice.token()}", action=dice.mapping())


class Responses:
    def __init__(self, dice, dialect):
        self.dice, self.calls = dice, Calls(dice)

    def messages(self):
        return self.calls.history(self.result, self.spoken, self.output, self.output, self.output)

    def request(self, messages):
        dice = self.dice
        common = {
            "model": dice.maybe(dice.token),
            "instructions": dice.maybe(dice.text, ""),
            "tools": dice.maybe(lambda: dice.some(self.tool, 1, 2), []),
        }
        if dice.chance(0.25):
            details = dice.maybe(lambda: dice.object(cached_tokens=2))
            usage = dice.object(
                input_tokens=9, output_tokens=4, total_tokens=13, input_tokens_details=details
            )
            output = dice.some(self.output)
            return dice.object(common, object="response", status="completed", output=output, usage=usage)
        if dice.chance(0.1):
            return dice.object(common, model=dice.token(), input=dice.text())
        return dice.object(common, input=messages)

    def tool(self):
        dice = self.dice
        if dice.chance(0.2):
            return dice.object(type="web_search")
        return dice.object(
            type="function",
            name=dice.token(),
            description=dice.maybe(dice.text, ""),
            parameters=dice.maybe(lambda: {"type": "object", "properties": dice.mapping()}, share=0.8),
            strict=dice.maybe(True, False),
        )

    def input_part(self):
        dice = self.dice
        by_id = {"file_id": f"file-{dice.token()}"}

        def image():
            source = dice.pick({"image_url": dice.url_or_data("image/png")}, by_id)
            return dice.object(
                source, type="input_image", detail=dice.maybe(dice.pick("auto", "low"), share=0.8)
            )

        def file():
            data = {"file_data": f"data:application/pdf;base64,{dice.base64()}"}
            source = dice.pick(by_id, data, {"file_url": dice.url()})
            return dice.object(source, type="input_file", filename=dice.maybe(dice.token, ""))

        text = dice.object(type="input_text", text=dice.text_or_blank())
        return dice.pick(text, text, image, file, dice.unknown_part)

    def input_content(self):
        return self.dice.some(self.input_part) if self.dice.chance(0.5) else self.dice.text_or_blank()

    def spoken(self):
        dice = self.dice
        role = dice.pick("user", "user", "system", "developer")
        return dice.object(
            type=dice.pick(ABSENT, "message"), role=dice.cased(role), content=self.input_content()
        )

    def output_part(self):
        dice = self.dice

        def annotation():
            web = {"type": "url_citation", "url": dice.url(), "title": dice.token(), "start_index": 0}
            return dice.object(dice.pick(web, web, {"type": "file_citation", "file_id": dice.token()}))

        if dice.chance(0.15):
            return dice.object(type="refusal", refusal=dice.text_or_blank())
        annotations = dice.maybe(lambda: dice.some(annotation, 0, 2), [], share=0.6)
        return dice.object(type="output_text", text=dice.text_or_blank(), annotations=annotations)

    def output(self):
        dice = self.dice

        def message():
            return dice.object(
                type=dice.pick("message", ABSENT),
                id=dice.maybe(f"msg_{dice.token()}", share=0.6),
                role="assistant",
                status=dice.maybe("completed", share=0.6),
                phase=dice.maybe("commentary", share=0.1),
                content=dice.text_or_blank() if dice.chance(0.3) else dice.some(self.output_part, 0, 2),
            )

        def call():
            call_id, name = self.calls.call()
            if dice.chance(0.15):
                return dice.object(type="custom_tool_call", call_id=call_id, name=name, input=dice.text())
            return function_call(dice, call_id, name, dice.arguments())

        return dice.pick(message, message, call, call, lambda: reasoning(dice), lambda: built_in_call(dice))

    def result(self):
        dice = self.dice
        return dice.object(
            type="custom_tool_call_output" if dice.chance(0.1) else "function_call_output",
            id=dice.maybe(dice.token, share=0.1),
            call_id=self.calls.result()[0],
            output=self.input_content(),
            status=dice.maybe("completed", share=0.1),
        )

"""Whole documents of any dialect, in any envelope, and every target that the registry knows."""

import msgspec
from hypothesis import assume, note
from hypothesis.control import currently_in_test_context

import chatcodec
from chatcodec.dialects.registry import lookup, names
from chatcodec.model import DecodeError, jsontext
from tests.properties import conversations
from tests.properties.dice import ABSENT
from tests.properties.wire_anthropic import Anthropic
from tests.properties.wire_gemini import Gemini
from tests.properties.wire_langchain import LangChain
from tests.properties.wire_langchain4j import Flat, LangChain4j
from tests.properties.wire_openai import OpenAI
from tests.properties.wire_responses import Responses

DIALECTS = names()
TARGETS = [
    name + suffix for name in DIALECTS for suffix in ("", *(f"@{v}" for v in lookup(name).dialect.variants))
]

# A new family of dialects fails every property until it has a generator here.
_GENERATORS = {
    "anthropic": Anthropic,
    "gemini": Gemini,
    "langchain": LangChain,
    "langchain4j": LangChain4j,
    "langchain4j-flat": Flat,
    "openai": OpenAI,
    "openai-responses": Responses,
}


def document(dice, dialect):
    """One conversation as parsed JSON."""
    if dialect == "canonical":
        made = jsontext.loads(chatcodec.encode(conversations.conversation(dice), dialect).data)
    else:
        made = _enveloped(dice, _GENERATORS[lookup(dialect).dialect.family](dice, dialect))
    if currently_in_test_context():
        note(jsontext.dumps(made).decode())
    return made


def readable(dice, dialect):
    """A document and its conversation."""
    made = document(dice, dialect)
    try:
        return made, chatcodec.decode(jsontext.dumps(made), dialect)
    except DecodeError as error:
        # The one refusal that a well-formed message can meet: its text may be under the unknown key.
        assume("has no content, but has the unknown key" not in error.reason)
        raise


def within(value, kind):
    """Every `kind` of Struct in a value of the model."""
    if isinstance(value, kind):
        yield value
    if isinstance(value, (tuple, msgspec.Struct)):
        for item in value if isinstance(value, tuple) else msgspec.structs.astuple(value):
            yield from within(item, kind)


def opened(document):
    """Key order and white space are free in messages that are stored as JSON text too."""
    if isinstance(document, dict) and "messages" not in document:
        return {key: opened(item) if isinstance(item, dict) else item for key, item in document.items()}
    if isinstance(document, list):
        return [
            [parsed] if type(each) is str and (parsed := jsontext.parse_object(each)) else each
            for each in document
        ]
    if not isinstance(messages := document.get("messages"), (str, list)):
        return document
    if type(messages) is list:
        return {**document, "messages": opened(messages)}
    # Empty text comes back as "[]", which means the same and which Jackson can read.
    return {**document, "messages": [jsontext.parse_object(f'{{"":{messages.strip() or []}}}') or messages]}


def assert_same(data, document):
    assert jsontext.same(opened(jsontext.loads(data)), opened(document)), (
        f"{data.decode()} is not {jsontext.text_of(document)}"
    )


def _enveloped(dice, generator):
    if isinstance(generator, Anthropic) and dice.chance(0.1):
        return generator.batch_result()
    messages = generator.messages()
    if not dice.chance(0.4):
        return messages
    objects = all(
        isinstance(message, dict) and message.get("type", "")[:2].lower() != "x_" for message in messages
    )

    def as_strings():
        return list(map(jsontext.text_of, messages)) if objects else messages

    def stored():
        return dice.pick(messages, messages, as_strings, jsontext.text_of(messages))

    def record():
        key = dice.pick("id", "session_id", "conversation_id", "_id")
        return dice.object({key: dice.pick(dice.token, dice.token, 42, ABSENT)}, messages=stored())

    def request():
        return generator.request(messages)

    return dice.pick(
        request,
        request,
        record,
        lambda: dice.object(request=dice.object(messages=stored())),
        lambda: dice.object(id=dice.maybe(dice.token, share=0.8), request=request()),
        lambda: dice.object(custom_id=dice.token(), method="POST", body=request()),
        lambda: dice.object(custom_id=dice.token(), response=dice.object(status_code=200, body=request())),
        lambda: messages[0] if objects else messages,
        as_strings,
    )

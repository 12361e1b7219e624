"""Parsed input may hold subclasses of JSON's types, as LangChain's `message.text` and NumPy's floats are."""

from collections import OrderedDict

import pytest
from langchain_core.messages import AIMessage

import chatcodec
from chatcodec.conformance.cases import fixtures_folder, load_cases
from chatcodec.model import jsontext

CASES = [case for case in load_cases(fixtures_folder()) if not case.error and case.data[:1] in ("[", "{")]


class Words(str):
    pass


class Fraction(float):
    pass


class Items(list):
    pass


def subclassed(value):
    if isinstance(value, dict):
        return OrderedDict((Words(key), subclassed(item)) for key, item in value.items())
    if isinstance(value, list):
        return Items(map(subclassed, value))
    return {str: Words, float: Fraction}.get(type(value), lambda same: same)(value)


def outcome(data, to, source):
    result = chatcodec.convert(data, to, source, "all")
    return result.data, result.losses, jsontext.dumps(result.value)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_subclasses_convert_as_the_plain_types_do(case):
    parsed = jsontext.loads(case.data)
    source = None if case.detected else case.dialect
    for to in ("canonical", "openai", "langchain-js", "langchain4j", "anthropic"):
        assert outcome(subclassed(parsed), to, source) == outcome(parsed, to, source)


def test_the_text_of_a_langchain_message():
    text = AIMessage("Rain.").text
    for result in (
        chatcodec.convert([{"role": "user", "content": text}], "openai"),
        chatcodec.encode([chatcodec.user(text)], "openai"),
    ):
        assert result.data == b'[{"role":"user","content":"Rain."}]'
        assert type(result.value[0]["content"]) is str

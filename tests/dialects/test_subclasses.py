"""Parsed input may hold subclasses of JSON's types, as LangChain's `message.text` and NumPy's floats are."""

from collections import OrderedDict
from enum import Enum
from functools import cache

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


@cache
def member(text):
    return Enum("Choice", {"ONLY": text}, type=str).ONLY


def with_enums(value):
    if isinstance(value, dict):
        return {member(key): with_enums(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_enums, value))
    return member(value) if type(value) is str else value


def outcome(data, to, source):
    result = chatcodec.convert(data, to, source, "all")
    return result.data, result.losses, jsontext.dumps(result.value)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_subclasses_convert_as_the_plain_types_do(case):
    parsed = jsontext.loads(case.data)
    source = None if case.detected else case.dialect
    for to in ("canonical", "openai", "langchain-js", "langchain4j", "anthropic"):
        plain = outcome(parsed, to, source)
        assert outcome(subclassed(parsed), to, source) == plain
        assert outcome(with_enums(parsed), to, source) == plain


def test_a_system_prompt_and_an_id_that_are_enums_arrive():
    request = {"id": member("c1"), "system": member("Be brief."), "messages": []}
    assert chatcodec.convert(request, "openai", record=True).value == {
        "id": "c1",
        "messages": [{"role": "system", "content": "Be brief."}],
    }


@pytest.mark.parametrize("text", [Words("Rain?"), member("Rain?"), "\ud83d"])
@pytest.mark.parametrize("odd", [{1, 2}, object()], ids=["set", "object"])
def test_what_is_no_json_is_refused_whatever_stands_beside_it(text, odd):
    with pytest.raises(chatcodec.DecodeError, match=rf"\$\[0\]: a value of type {type(odd).__name__} is no"):
        chatcodec.convert([{"role": "user", "content": text, "sent": odd}], "openai")


def test_the_text_of_a_langchain_message():
    text = AIMessage("Rain.").text
    for result in (
        chatcodec.convert([{"role": "user", "content": text}], "openai"),
        chatcodec.encode([chatcodec.user(text)], "openai"),
    ):
        assert result.data == b'[{"role":"user","content":"Rain."}]'
        assert type(result.value[0]["content"]) is str

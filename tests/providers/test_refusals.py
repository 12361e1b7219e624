"""The target that a refusal names must really keep what was refused."""

import re

import pytest

import chatcodec
from chatcodec.conformance import load_cases
from chatcodec.model import LossError


def keeper_of(data, target, source=None):
    with pytest.raises(LossError) as refusal:
        chatcodec.convert(data, target, source)
    return re.search(r"(\S+) keeps it", str(refusal.value))[1]


@pytest.mark.parametrize("target", ["openai@finetune", "anthropic"])
def test_a_preference_line_is_kept_by_its_own_dialect(target):
    line = {
        "input": {"messages": [{"role": "user", "content": "Tide?"}]},
        "preferred_output": [{"role": "assistant", "content": "Noon."}],
        "non_preferred_output": [{"role": "assistant", "content": "No idea."}],
    }
    assert keeper_of(line, target) == "openai"
    assert chatcodec.convert(line, "openai").value == line


@pytest.mark.parametrize("name", ["signed-thinking", "standard-reasoning-block"])
def test_a_target_that_drops_the_reasoning_does_not_keep_its_signature(name):
    (case,) = [case for case in load_cases() if case.name == name]
    keeper = keeper_of(case.data, "gemini", case.dialect)
    assert b"c2ln" in chatcodec.convert(case.data, keeper, case.dialect).data


def test_a_target_that_drops_two_thinking_blocks_does_not_keep_their_signatures():
    blocks = [{"type": "thinking", "thinking": "Hm.", "signature": token} for token in ("T05F", "VFdP")]
    history = [{"role": "assistant", "content": [*blocks, {"type": "text", "text": "Noon."}]}]
    written = chatcodec.convert(history, keeper_of(history, "langchain4j@1.24")).data
    assert b"T05F" in written
    assert b"VFdP" in written

import json

import pytest

from chatcodec.conformance import Case
from chatcodec.conformance.testing import each_case
from chatcodec.conformance.trial import Trial


def trial(arguments, target):
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": arguments}}
    return Trial(Case(name="mine", input=json.dumps([{"role": "assistant", "tool_calls": [call]}])), target)


def test_verify_names_the_first_difference():
    case = trial('{"n":1}', "openai")
    case.verify(case.value)
    with pytest.raises(AssertionError, match=r"mine: \$.messages\[0\].parts\[0\].arguments: content changed"):
        case.verify(case.text.replace(":1}", ":2}"))


def test_rounding_is_excused_only_where_a_loss_announced_it():
    announced, exact = (
        trial('{"n":9007199254740993}', target) for target in ("langchain-js", "langchain-py")
    )
    assert announced.judge(announced.text.replace("993", "992")).status == "kept"
    assert announced.judge(announced.text.replace('"f"', '"g"')).status == "changed"
    assert announced.judge(announced.text.replace("993", "000")).status == "changed"
    assert exact.judge(exact.text.replace("993", "992")).status == "changed"


def test_a_known_failure_must_fail(tmp_path):
    known = tmp_path / "known.yaml"
    known.write_text("format: 1\nfailures:\n- {cases: [plain-chat], reason: No text.}\n")
    marks = {param.id: param.marks for param in each_case("openai", known_failures=known).args[1]}
    assert [mark.kwargs for mark in marks.pop("plain-chat")] == [{"reason": "No text.", "strict": True}]
    assert marks and not any(marks.values())

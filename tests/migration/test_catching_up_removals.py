"""Catch-up from a source that holds removals."""

import json

import pytest

from chatcodec import migrate
from chatcodec.edits import Edits
from tests.support.databases import stored, texts, turns


@pytest.mark.parametrize("options", [{}, {"allow": "removal"}, {"edits": Edits(apply_removals=True)}])
@pytest.mark.parametrize(
    ("removed", "later"), [("S", ["u2"]), ("u1", ["u2"]), ("u1", []), ("a1", ["u2"]), ("a1", [])]
)
def test_a_new_removal_of_what_the_target_has_is_a_conflict(source, target, removed, later, options):
    kinds = {"S": "system", "u1": "human", "a1": "ai"}
    source.add_rows({"s": [stored(kind, text, id=text) for text, kind in kinds.items()]})
    migrate(source, target, "langchain4j")
    source.add_rows({"s": [stored("remove", "", id=removed), *turns(*later)]})
    (rejection,) = migrate(source, target, "langchain4j", **options).rejections
    assert rejection.cause == "conflict"
    assert texts(target.memory())["s"] == list(kinds)


@pytest.mark.parametrize(("to", "allow"), [("langchain4j", "removal"), ("langchain-py", ())])
def test_catch_up_goes_on_after_a_removal_that_the_target_has_had(source, target, to, allow):
    source.add_rows({"s": [stored("human", "u0", id="m0"), *turns("u1"), stored("remove", "", id="m0")]})
    migrate(source, target, to, allow=allow)
    source.add_rows({"s": turns("a1")})
    assert migrate(source, target, to).messages_written == 1


@pytest.mark.parametrize(
    ("first", "later", "held"),
    [
        ("u0 a0", "u0 a0 -1 a0 u1", "u0 a0 u1"),
        ("u0 a0 u0 -2 u1 a1", "a0 u0 -1 u1 a1 u2", "u0 a0 u1 a1 u2"),
        ("u0 a0", "u0 a0 u1 -2 u2", "u0 a0 u2"),
    ],
)
def test_a_removal_is_not_mistaken_for_one_of_an_equal_message(tmp_path, target, first, later, held):
    """A word such as -2 removes the message at that index."""
    for words in (first, later):
        messages = [
            stored("remove", "", id=word[1:])
            if word.startswith("-")
            else stored(turns(word)[0]["type"], word, id=str(index))
            for index, word in enumerate(words.split())
        ]
        (tmp_path / "s.jsonl").write_text(json.dumps({"id": "s", "messages": messages}))
        assert not migrate(tmp_path / "s.jsonl", target, "langchain4j", allow="removal").rejections
    assert texts(target.memory())["s"] == held.split()


def test_a_removal_of_what_has_left_the_sources_window_is_refused(tmp_path, target):
    first, later = (
        [stored("human", "u1", id="m1"), *turns("a1")],
        [*turns("a1"), stored("remove", "", id="m1")],
    )
    for messages in (first, later):
        (tmp_path / "s.jsonl").write_text(json.dumps({"id": "s", "messages": messages}))
        report = migrate(tmp_path / "s.jsonl", target, "langchain4j")
    assert report.rejections[0].codes == ("removal",)

import os

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import chatcodec
from chatcodec.dialects.registry import BUILT_IN
from chatcodec.dialects.rules import OPENAI
from chatcodec.history.alignment import align
from chatcodec.history.checks import check
from chatcodec.history.meaning import differences, meaning, same_meaning
from chatcodec.history.merging import merge_runs
from chatcodec.history.repairs import repair
from chatcodec.history.rules import Rules
from chatcodec.history.selecting import filter_messages, trim
from chatcodec.history.upgrading import upgrade
from chatcodec.model import SystemMessage, Text
from tests.support.histories import EVERY_RULE, RULE_SETS, broken_histories, valid_histories

examples = settings(
    max_examples=int(os.environ.get("CHATCODEC_EXAMPLES", "60")),
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
valid_for = st.one_of(
    st.tuples(valid_histories(), st.just(OPENAI)),
    st.tuples(valid_histories(interruptions=True), st.just(Rules())),
)


def some(*values):
    return st.lists(st.sampled_from(values), max_size=2)


@examples
@given(valid_for, st.integers(0, 12), st.booleans(), st.booleans())
def test_trimming_a_valid_history_leaves_a_valid_one(case, limit, by_length, start_on_user):
    history, rules = case
    count = (lambda message: len(message.text) + 1) if by_length else None
    trimmed = trim(history, limit, count, start_on_user=start_on_user)
    assert check(history, rules) == check(trimmed, rules) == []
    instructions = [message for message in history if type(message) is SystemMessage]
    assert list(trimmed[: len(instructions)]) == instructions
    assert list(trimmed) == instructions or sum(map(count or (lambda _: 1), trimmed)) <= limit


@examples
@given(
    valid_for,
    st.fixed_dictionaries(
        {},
        optional={
            "include_roles": some("user", "assistant", "tool"),
            "exclude_roles": some("user", "assistant", "tool"),
            "include_names": some("ann", "f"),
            "exclude_names": some("ann", "f"),
            "exclude_ids": some("m0", "m1", "r00", "r11"),
            "exclude_tool_calls": st.booleans() | some("c00", "c11"),
        },
    ),
)
def test_filtering_a_valid_history_leaves_a_valid_one(case, options):
    history, rules = case
    assert check(filter_messages(history, **options), rules) == []


@examples
@given(valid_histories())
def test_merging_runs_and_upgrading_leave_a_valid_history_valid(history):
    assert check(merge_runs(history), OPENAI) == check(upgrade(history), OPENAI) == []
    assert same_meaning(upgrade(history), history)


@examples
@given(broken_histories)
def test_a_repaired_history_passes_and_repair_twice_equals_repair_once(history):
    for rules in RULE_SETS:
        once, changes = repair(history, rules)
        assert check(once, rules) == []
        assert repair(once, rules) == (once, [])
        assert repair(history, rules) == (once, changes)
        assert bool(changes) == bool(check(history, rules)) == (list(once) != history)
        assert all(0 <= change.message < len(history) for change in changes)


@examples
@given(broken_histories, st.sampled_from(RULE_SETS))
def test_repair_keeps_every_word_unless_it_says_otherwise(history, rules):
    def words(messages):
        parts = [part for message in messages for part in message.parts]
        return [part.text.strip() for part in parts if type(part) is Text]

    repaired, changes = repair(history, rules)
    if rules is not EVERY_RULE or not any(change.lossy for change in changes):
        kept = " ".join(words(repaired))
        assert [word for word in words(history) if word not in kept] == []


@examples
@given(broken_histories, st.data(), st.booleans())
def test_there_are_differences_exactly_when_the_meaning_differs(left, data, content_only):
    cut = data.draw(st.integers(0, len(left)))
    right = left[:cut] + data.draw(broken_histories)[:1] + left[cut + 1 :]
    same = same_meaning(left, right, content_only=content_only)
    assert same == (not differences(left, right, content_only=content_only))
    values = [tuple(meaning(side, content_only=content_only)) for side in (left, right)]
    assert same == (len(set(values)) == 1)


@examples
@given(st.lists(st.integers(0, 4)), st.lists(st.integers(0, 4)))
def test_an_alignment_holds_every_item_once_and_in_order(left, right):
    links = align((left, right))
    assert [a for a, _ in links if a is not None] == list(range(len(left)))
    assert [b for _, b in links if b is not None] == list(range(len(right)))
    assert all(left[a] == right[b] for a, b in links if None not in (a, b))


@examples
@given(broken_histories)
def test_a_repaired_history_still_passes_once_it_is_written(history):
    source = chatcodec.encode(history, "canonical").data
    for target in [*(dialect.name for dialect in BUILT_IN), "openai@finetune"]:
        written = chatcodec.convert(source, target, allow="all", edits=chatcodec.Edits(repair=True))
        # These allowed losses come after the repair, and may part a pair or take a whole message away.
        if {"call-pairing", "image"}.isdisjoint(written.loss_codes):
            assert chatcodec.check(chatcodec.decode(written.data, target), target) == [], target

"""Reruns, catch-up and rollback into a target that already holds the conversation."""

import json

import pytest

from chatcodec import WindowMemory, decode, migrate
from chatcodec.edits import Edits
from tests.support.databases import counts, java_turns, stored, texts, turns

CALL = stored("ai", "", tool_calls=[{"id": "c1", "name": "fare", "args": {"port": "Bodø"}}])
RESULT = stored("tool", "120 kr", tool_call_id="c1")
THINKING = stored("ai", [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "a1"}])


def forward(db, **options):
    return migrate(db, db, "langchain4j", source_name="message_store", **options)


def back(db, **options):
    return migrate(db, db, "langchain-py", source_name="chat_memory", **options)


def test_migration_rerun_catch_up_and_rollback(db):
    db.add_rows({"s1": turns("S", "u1", "a1"), "s2": turns("u1")})
    assert counts(forward(db)) == (2, 0, 0)
    assert counts(forward(db)) == (0, 2, 0)

    db.add_rows({"s1": turns("u2", "a2"), "s3": turns("u1")})
    report = forward(db)
    assert (counts(report), report.extended, report.messages_written) == ((2, 1, 0), 1, 3)
    assert texts(db.memory()) == texts(db.rows())

    old_rows = db.sql("SELECT * FROM message_store ORDER BY id")
    db.set_memory({"s1": java_turns("S", "a2", "u3", "a3"), "s4": java_turns("u1")})
    assert counts(back(db)) == (2, 2, 0)
    assert db.sql("SELECT * FROM message_store ORDER BY id")[: len(old_rows)] == old_rows
    assert texts(db.rows())["s1"] == ["S", "u1", "a1", "u2", "a2", "u3", "a3"]
    assert counts(back(db)) == counts(forward(db)) == (0, 4, 0)


@pytest.mark.parametrize(
    ("rows", "memory", "added"),
    [
        ("S u1 a1", "u1 a1 S", ""),
        ("S u1 a1", "u1 a1 S u2", "u2"),
        ("S u1 a1", "u1 a1 S2 u2", "S2 u2"),
        ("S u1 a1", "S2 u1 a1 u2", "S2 u2"),
        ("S u1 a1", "u1 a1 S2", "S2"),
        ("u1 a1", "S u1 a1", "S"),
        ("S u1 a1", "S u1 a1 S u2", "S u2"),
        ("S u1 a1 S", "S u1 a1 S u2", "u2"),
        ("u1 a1 S2 u2", "S u1 a1 S2 u2 a2", "a2"),
        ("S", "S u1", "u1"),
        ("S u1 S2 u2", "u1 u2 S u3", "S u3"),
        ("S u1 S2 u2", "S u1 u2 u3", "S u3"),
        ("S u1 S2 u2", "S u1 S2 u2 u3", "u3"),
        ("S u1 S2 u2", "u1 u2 S", "S"),
        ("S u1 a1 S2 u2 a2", "S u2 a2 u3", "u3"),
        ("S u1 a1 S2", "S u1 a1 u2", "u2"),
        ("u1 S S2", "u1 S", ""),
    ],
)
def test_system_messages_count_wherever_they_stand(source, rows, memory, added):
    source.add_rows({"s": turns(*rows.split())}).set_memory({"s": java_turns(*memory.split())})
    assert counts(back(source)) == ((1, 0, 0) if added else (0, 1, 0))
    assert texts(source.rows())["s"] == rows.split() + added.split()
    assert counts(back(source)) == (0, 1, 0)


@pytest.mark.parametrize(
    ("rows", "memory", "reason"),
    [
        ("u1 a1", "u7 a7", "another history"),
        ("u1 a1 u2", "u1 a1 u3", "another history"),
        ("u0 u1 a1 u1 a1", "u1 a1 u1 a1 u2", "2 ways"),
        ("S u1 a1", "S2 u1 a1", "another system message"),
    ],
)
def test_a_conflict_changes_nothing(source, rows, memory, reason):
    source.add_rows({"s": turns(*rows.split())}).set_memory({"s": java_turns(*memory.split())})
    (rejection,) = back(source).rejections
    assert (rejection.id, rejection.cause) == ("s", "conflict")
    assert reason in rejection.reason
    assert texts(source.rows())["s"] == rows.split()


def test_a_target_that_is_ahead_is_left_alone(source):
    source.add_rows({"s": turns("u1", "a1")}).set_memory({"s": java_turns("u1", "a1", "u2")})
    report = forward(source)
    assert (counts(report), report.notes) == ((0, 1, 0), {"target-ahead": 1})


def test_a_trimmed_target_gains_only_the_newer_turns(source):
    source.add_rows({"s": turns("u1", "a1", "u2", "a2", "u3")}).set_memory({"s": java_turns("u2", "a2")})
    assert forward(source).notes == {"older-turns": 1}
    assert texts(source.memory())["s"] == ["u2", "a2", "u3"]


def test_the_targets_own_messages_stay_byte_for_byte(source):
    old = '[ {"text":"a\\u0031","thinking":"Hm.","attributes":{"n":1.50},"type":"AI"}'
    source.add_rows({"s": [THINKING, *turns("u2")]}).set_memory({"s": old + "]"})
    assert counts(forward(source)) == (1, 0, 0)
    assert source.sql("SELECT content FROM chat_memory")[0][0].startswith(old + ",")


def test_rollback_compares_as_the_poorer_dialect_holds_it(source):
    joined = stored("ai", [{"type": "text", "text": "a2"}, {"type": "text", "text": "more"}], id="m2")
    source.add_rows({"s": [*turns("u1"), THINKING, *turns("u2"), joined]})
    assert counts(forward(source, allow=["reasoning"])) == (1, 0, 0)
    source.set_memory({"s": source.memory()["s"][1:] + java_turns("u3")})
    assert back(source).messages_written == 1
    assert source.rows()["s"][:4] == [*turns("u1"), THINKING, *turns("u2"), joined]


def test_catch_up_from_what_only_a_new_langchain4j_release_holds(source, target):
    rich = {"text": "a1", "thinking": "Hm.", "toolExecutionRequests": [], "attributes": {}, "type": "AI"}
    migrate(source.set_memory({"s": [rich]}), target, "canonical")
    source.set_memory({"s": [rich, *java_turns("u2")]})
    assert migrate(source, target, "canonical").messages_written == 1


def test_only_new_messages_can_be_refused_or_lose_something(source):
    source.add_rows({"s": [*turns("u1"), THINKING]})
    forward(source, allow="reasoning")
    source.add_rows({"s": [stored("human", "u2", id="m3")]})
    assert forward(source).losses == {"message-id": 1}
    source.add_rows({"s": [THINKING]})
    (rejection,) = forward(source).rejections
    assert (rejection.cause, rejection.codes) == ("content-loss", ("reasoning",))
    assert "$.messages[3]" in rejection.reason


def test_a_result_that_arrives_later_finds_its_call(source):
    source.add_rows({"s": [*turns("u1"), CALL]})
    assert forward(source).findings == {"unanswered-call": 1}
    source.add_rows({"s": [RESULT]})
    assert forward(source).findings == {}
    assert source.memory()["s"][2] == {
        "id": "c1",
        "toolName": "fare",
        "text": "120 kr",
        "type": "TOOL_EXECUTION_RESULT",
    }


def test_a_later_result_takes_the_id_that_its_call_has_in_the_target(source):
    call = {
        "toolExecutionRequests": [{"id": "x9", "name": "fare", "arguments": '{"port":"Bodø"}'}],
        "type": "AI",
    }
    source.add_rows({"s": [CALL, RESULT]}).set_memory({"s": [call]})
    forward(source)
    assert source.memory()["s"][1]["id"] == "x9"


def test_a_window_may_start_with_a_result_whose_call_is_gone(source):
    source.add_rows({"s": [*turns("u1"), CALL, RESULT, *turns("a1")]})
    forward(source)
    source.set_memory({"s": source.memory()["s"][2:] + java_turns("u2")})
    assert back(source).messages_written == 1


def test_catch_up_when_the_target_drops_whole_messages(source, target):
    def run(**options):
        return migrate(source, target, target_layout="spring-ai", **options)

    source.add_rows({"s": [*turns("u1"), CALL, RESULT, *turns("a1")]})
    assert counts(run(allow="tool-call")) == (1, 0, 0)
    source.add_rows({"s": [CALL, RESULT]})
    assert run().rejections[0].codes == ("tool-call",)
    source.add_rows({"s": turns("a2")})
    assert counts(run(allow="tool-call")) == (1, 0, 0)
    assert counts(run()) == (0, 1, 0)
    rows = target.sql("SELECT sequence_id, content FROM SPRING_AI_CHAT_MEMORY ORDER BY 1")
    assert rows == [(0, "u1"), (1, "a1"), (2, "a2")]


def test_edits_apply_to_the_first_write_only(source):
    source.add_rows({"s": turns("u1", "a1", "u2", "a2")})
    assert forward(source, edits=Edits(keep_last=2)).changes == {"trimmed": 1}
    assert counts(forward(source, edits=Edits(keep_last=2))) == (0, 1, 0)
    source.add_rows({"s": turns("u3", "a3", "u4")})
    forward(source, edits=Edits(keep_last=2))
    assert texts(source.memory())["s"] == ["u2", "a2", "u3", "a3", "u4"]


def test_catch_up_after_a_repair(source):
    source.add_rows({"s": [*turns("u1"), CALL, *turns("u2")]})
    forward(source, edits=Edits(repair=True))
    source.add_rows({"s": turns("a2")})
    assert forward(source, edits=Edits(repair=True)).messages_written == 1
    assert len(source.memory()["s"]) == 5


@pytest.mark.parametrize("was_there", [False, True])
@pytest.mark.parametrize("direction", [forward, back])
def test_a_target_that_changes_after_it_was_read_is_not_written(db, direction, was_there):
    def application_writes(_conversation):
        if direction is forward:
            db.set_memory({"s": java_turns("u1", "a9")})
        else:
            db.add_rows({"s": turns("a9") if was_there else turns("u1", "a9")})

    whole, start = ["u1", "a1"], ["u1"] if was_there else None
    rows, memory = (whole, start) if direction is forward else (start, whole)
    db.add_rows({"s": turns(*rows)} if rows else {}).set_memory({"s": java_turns(*memory)} if memory else {})
    (rejection,) = direction(db, hook=application_writes).rejections
    assert rejection.reason == "the target changed after it was read; run again"
    assert texts(db.memory() if direction is forward else db.rows()) == {"s": ["u1", "a9"]}


def test_an_unreadable_target_is_not_overwritten(source):
    source.add_rows({"s": turns("u1"), "t": turns("u1")}).set_memory({"s": "[{", "t": java_turns("u1")})
    assert "the target's copy cannot be read" in forward(source).rejections[0].reason
    assert source.sql("SELECT content FROM chat_memory WHERE memory_id = 's'") == [("[{",)]


@pytest.mark.parametrize("to", ["openai", "openai@request", "langchain-js", "canonical"])
@pytest.mark.parametrize("name", ["out.jsonl", "out.db", "out/"])
def test_catch_up_ends_where_one_run_would(source, tmp_path, to, name):
    def read(folder):
        copy = tmp_path / f"{folder}.jsonl"
        migrate(f"{tmp_path}/{folder}/{name}", copy, "canonical")
        return copy.read_text()

    for folder in ("steps", "once"):
        (tmp_path / folder).mkdir()
    for messages in ([*turns("S", "u1"), CALL], [RESULT], turns("a1", "u2")):
        source.add_rows({"s": messages})
        assert counts(migrate(source, f"{tmp_path}/steps/{name}", to)) == (1, 0, 0)
    migrate(source, f"{tmp_path}/once/{name}", to)
    assert read("steps") == read("once")


def test_findings_follow_the_targets_own_rules_in_what_is_written(source, tmp_path):
    def exchange(call_id, name):
        call = stored("ai", "", tool_calls=[{"id": call_id, "name": name, "args": {}}])
        return [*turns("u1"), call, stored("tool", "120 kr", tool_call_id=call_id)]

    def findings(to):
        return migrate(source, tmp_path / f"{to}.jsonl", to).findings

    for call_id in ("c1", "c2"):
        source.add_rows({"s": exchange(call_id, "ferry fare")})
        assert (findings("openai"), findings("langchain4j")) == ({"tool-name": 1}, {})
    # Anthropic rejects blank text, so the writer has already put something in its place.
    source.sql("DELETE FROM message_store")
    source.add_rows({"t": turns(" ")})
    assert findings("anthropic") == {}


def test_only_rows_that_are_written_are_counted(source, target):
    source.add_rows({"s": [*turns("u1"), CALL, RESULT, *turns("a1")]})
    assert migrate(source, target, target_layout="spring-ai", allow="tool-call").messages_written == 2


@pytest.mark.parametrize("to", ["anthropic", "gemini"])
@pytest.mark.parametrize(
    ("first", "later", "instructions"),
    [
        ("S", "S u1 a1 S2", "S S2"),
        ("S u1 a1 u2", "a1 u2 a2 S2 u3", "S S2"),
        ("S u1 a1 S2 u2", "S2 u2 a2", "S S2"),
        ("S u1 a1", "S u1 a1 S u2", "S S"),
    ],
)
def test_joined_system_messages_are_not_doubled(source, target, to, first, later, instructions):
    migrate(source.set_memory({"s": java_turns(*first.split())}), target, to)
    source.set_memory({"s": java_turns(*later.split())})
    assert [counts(migrate(source, target, to)) for _ in range(2)] == [(1, 0, 0), (0, 1, 0)]
    ((stored_text,),) = target.sql("SELECT messages FROM conversations")
    assert decode(stored_text, to)[0].text.split() == instructions.split()


@pytest.mark.parametrize(
    ("beside", "code"),
    [
        ({"tools": [{"type": "function", "function": {"name": "fare"}}]}, "tool-definitions"),
        ({"response": "At nine."}, "extra-content"),
    ],
)
@pytest.mark.parametrize(
    ("name", "to"), [("t.jsonl", "openai"), ("t.jsonl", "anthropic"), ("t.db", "langchain4j")]
)
def test_new_content_beside_the_messages_is_refused_until_allowed(tmp_path, name, to, beside, code):
    def run(count, beside, **options):
        messages = [{"role": "user", "content": f"u{number}"} for number in range(count)]
        (tmp_path / "s.jsonl").write_text(json.dumps({"id": "s", "messages": messages, **beside}))
        return migrate(tmp_path / "s.jsonl", tmp_path / name, to, **options)

    run(1, {})
    for count in (1, 2):
        (rejection,) = run(count, beside).rejections
        assert (rejection.cause, rejection.codes) == ("content-loss", (code,))
    report = run(2, beside, allow=code)
    assert (report.messages_written, report.losses[code]) == (1, 1)


def test_tool_definitions_that_the_target_has_hold_up_no_catch_up(tmp_path):
    line = {"id": "s", "messages": [], "tools": [{"type": "function", "function": {"name": "fare"}}]}
    for role in ("user", "assistant"):
        line["messages"].append({"role": role, "content": "Nine."})
        (tmp_path / "s.jsonl").write_text(json.dumps(line))
        assert migrate(tmp_path / "s.jsonl", tmp_path / "t.jsonl", "anthropic").messages_written == 1


def test_rollback_from_legacy_calls_in_langchains_own_table(source, target):
    calls = [{"id": name, "name": name, "args": {}} for name in ("fare", "tide")]
    results = [stored("tool", "9", tool_call_id=call["id"]) for call in calls]
    source.add_rows({"s": [*turns("u1"), stored("ai", "", tool_calls=calls), *results]})
    migrate(source, target, "langchain-functions")
    assert counts(migrate(target, source, "langchain-py")) == (0, 1, 0)
    target.add_rows({"s": turns("a1")})
    assert migrate(target, source, "langchain-py").messages_written == 1


@pytest.mark.parametrize(
    "function", [{}, {"strict": True, "parameters": {"type": "object", "properties": {}}}]
)
@pytest.mark.parametrize("back_to", ["openai", "openai@request"])
@pytest.mark.parametrize("to", ["anthropic", "gemini"])
def test_rollback_knows_a_tool_that_the_other_dialect_respelled(tmp_path, to, back_to, function):
    old, new = tmp_path / "old.jsonl", tmp_path / "new.jsonl"
    tools = [{"type": "function", "function": {"name": "fare", **function}}]
    old.write_text(json.dumps({"id": "s", "messages": [{"role": "user", "content": "u1"}], "tools": tools}))
    migrate(old, new, to, allow="all")
    assert counts(migrate(new, old, back_to)) == (0, 1, 0)
    with WindowMemory(new, "s", max_messages=9, dialect=to) as memory:
        memory.add(("ai", "a1"))
    assert migrate(new, old, back_to).messages_written == 1


@pytest.mark.parametrize(
    ("message", "to"),
    [
        ({"type": "AI", "thinking": "Hm."}, "langchain-py"),
        ({"type": "CUSTOM", "attributes": {"seat": 4}}, "langchain4j"),
    ],
)
def test_a_turn_that_the_sources_default_shape_drops_is_added_once(source, tmp_path, message, to):
    history = [*java_turns("u1"), message, message, *java_turns("a1")]
    for count in range(1, 5):
        source.set_memory({"s": history[:count]})
        assert migrate(source, tmp_path / "steps.jsonl", to).messages_written == 1
    migrate(source, tmp_path / "once.jsonl", to)
    assert (tmp_path / "steps.jsonl").read_text() == (tmp_path / "once.jsonl").read_text()


def test_what_a_new_message_costs_an_old_one_is_refused(source, tmp_path):
    signed = [{"type": "thinking", "thinking": "Hm.", "signature": "QQ=="}, {"type": "text", "text": "a1"}]
    source.add_rows({"s": [*turns("u1"), stored("ai", signed)]})
    migrate(source, tmp_path / "t.jsonl", "anthropic")
    source.add_rows({"s": turns("S", "u2")})
    (rejection,) = migrate(source, tmp_path / "t.jsonl", "anthropic").rejections
    assert rejection.codes == ("signature-context",)


def test_a_turn_that_was_migrated_half_written_is_not_doubled(tmp_path):
    summary = [{"type": "summary_text", "text": "Hm."}]
    items = [{"role": "user", "content": "u1"}, {"type": "reasoning", "id": "rs_1", "summary": summary}]
    for later, written in (([], 1), ([{"role": "assistant", "content": "a1"}], 0)):
        (tmp_path / "s.jsonl").write_text(json.dumps({"id": "s", "input": items + later}))
        report = migrate(tmp_path / "s.jsonl", tmp_path / "t.jsonl", "gemini")
        assert (report.written, report.rejected) == (written, 1 - written)

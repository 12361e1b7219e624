"""The bundled fixtures pass, and they cover the model, the dialects and the loss codes."""

from pathlib import Path
from typing import get_args

import pytest

import chatcodec
from chatcodec.conformance import check_chatcodec, load_cases
from chatcodec.dialects import registry
from chatcodec.model import LOSS_CODES, Message, Part
from tests.conformance.samples import SAMPLES, example_cases

CASES = load_cases()
VALID = [case for case in CASES if case.error is None]
# A migration reports these about a store; no JSON document can cause them.
STORE_CODES = {"timestamp", "store-field", "value-as-text", "expiry"}
# Only a repair causes these, and a fixture asks for none.
REPAIR_CODES = {"over-limit"}


@pytest.mark.parametrize("case", [*CASES, *example_cases()], ids=lambda case: case.name)
def test_chatcodec_keeps_the_case(case):
    (outcome,) = check_chatcodec([case])
    assert outcome.status == "kept", outcome.explanation


def test_each_case_says_what_it_is_about_and_where_it_came_from():
    assert [case.name for case in CASES if not (case.about and case.origin)] == []


def test_each_valid_case_states_its_dialect_and_canonical_form():
    assert [case.name for case in VALID if not (case.dialect and case.canonical)] == []


def test_each_loss_code_is_produced_by_a_case():
    produced = {
        line.split()[0] for case in VALID for output in case.outputs.values() for line in output.losses
    }
    # A case for `long-text` would take 20 MB.
    assert produced == LOSS_CODES.keys() - STORE_CODES - REPAIR_CODES - {"long-text"}


def test_each_kind_of_message_and_part_is_read_by_a_case():
    messages = [message for case in VALID for message in chatcodec.decode(case.data, case.dialect)]
    assert set(map(type, messages)) == set(get_args(Message))
    assert {type(part) for message in messages for part in message.parts} == set(get_args(Part))


def test_each_dialect_is_read_and_written_by_a_case():
    assert {case.dialect for case in VALID} == set(registry.names())
    written = {target.partition("@")[0] for case in VALID for target in case.outputs}
    assert written | {"canonical"} == set(registry.names())


def test_each_sample_file_is_used():
    whole = {Path(case.input_file).resolve() for case in CASES if case.input_file}
    unused = {file.name for file in SAMPLES.rglob("*.json") if file.resolve() not in whole}
    assert {name.split(".")[-2] for name in unused} == {"all-classes", "provider-messages"}


@pytest.mark.parametrize("case", list(example_cases()), ids=lambda case: case.name)
def test_an_example_is_detected_as_langchain(case):
    assert chatcodec.detect(case.data).startswith("langchain-")

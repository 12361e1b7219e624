"""What is generated from the code is current, and the schema accepts what we write."""

import json

import jsonschema
import pytest

import chatcodec
from chatcodec.conformance import load_cases
from chatcodec.dialects import registry
from scripts.regenerate import ROOT, generated_files

SPECS = ROOT / "specs"


@pytest.fixture(scope="module")
def validator():
    schema = json.loads((SPECS / "canonical.schema.json").read_bytes())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_generated_files_are_current():
    stale = [file.name for file, text in generated_files() if file.read_text(encoding="utf-8") != text]
    assert stale == [], "run: python -m scripts.regenerate"


def test_the_schema_accepts_every_fixture(validator):
    for case in load_cases():
        if case.error is None:
            validator.validate(chatcodec.convert(case.data, "canonical", case.dialect).value)


@pytest.mark.parametrize(
    "document",
    [
        {"messages": []},
        {"chatcodec": 2, "messages": []},
        {"chatcodec": 1, "messages": [{"type": "narrator"}]},
        {"chatcodec": 1, "messages": [{"type": "user", "parts": [{"type": "text"}]}]},
        {"chatcodec": 1, "messages": [{"type": "user", "text": "a"}]},
    ],
)
def test_the_schema_refuses(validator, document):
    assert not validator.is_valid(document)


@pytest.mark.parametrize("name", registry.names())
def test_each_dialect_has_a_page_that_names_its_variants(name):
    page = (SPECS / "dialects" / f"{name}.md").read_text(encoding="utf-8")
    assert [item for item in registry.lookup(name).dialect.variants if f"@{item}`" not in page] == []

"""The fixture format, and loading it. specs/fixtures.md describes it."""

from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
import yaml
from msgspec import Meta, Struct

from chatcodec.model import DecodeError, UsageError

Document = TypeVar("Document")
CaseName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*\Z")]

# libyaml reads the bundled fixtures ten times as fast, but PyYAML can be built without it.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Record(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Base of what is read from YAML, where a misspelt key must not switch a check off."""


class Output(Record, frozen=True):
    """What one target must get, with every loss allowed."""

    json: str
    # Each is a code, a space and a canonical path.
    losses: tuple[str, ...] = ()


class Fault(Record, frozen=True):
    """The error that an invalid input must raise: its path, and words that its message holds."""

    path: str
    says: str


class Case(Record, frozen=True):
    """One conversation as JSON text, and what must become of it."""

    name: CaseName
    about: str = ""
    origin: str = ""
    # None leaves it to detection.
    dialect: str | None = None
    # False where the input is not the dialect's alone, so that detection may name another.
    detected: bool = True
    input: str | None = None
    input_file: str | None = None
    canonical: str | None = None
    outputs: dict[str, Output] = {}
    error: Fault | None = None

    def __post_init__(self) -> None:
        if (self.input is None) == (self.input_file is None):
            raise ValueError("a case needs either `input` or `input_file`")
        if self.error and (self.canonical or self.outputs):
            raise ValueError("a case with an `error` has no `canonical` or `outputs`")

    @property
    def data(self) -> str | bytes:
        return self.input or "" if self.input_file is None else Path(self.input_file).read_bytes()


class _CaseFile(Record, frozen=True):
    format: Literal[1]
    cases: list[Case]


def fixtures_folder() -> Path:
    """Where the bundled fixtures are: inside the package, or in a checkout beside `src`."""
    package = Path(__file__).parents[1]
    shipped = package / "fixtures"
    return shipped if shipped.is_dir() else package.parents[1] / "fixtures"


def read_yaml(file: Path, kind: type[Document]) -> Document:
    try:
        return msgspec.convert(yaml.load(file.read_bytes(), _LOADER), kind)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        reason = f"not valid YAML ({getattr(error, 'problem', None) or 'it is not plain text'})"
        raise DecodeError(reason, file=str(file), line=mark and mark.line + 1) from None
    except ValueError as error:
        reason, _, path = str(error).partition(" - at ")
        raise DecodeError(reason, path.strip("`") or "$", "see specs/fixtures.md", str(file)) from None


def load_cases(*folders: str | Path) -> list[Case]:
    """Every case in the YAML files under these folders; without a folder, the bundled ones."""
    cases: dict[str, Case] = {}
    for folder in map(Path, folders or [fixtures_folder()]):
        before = len(cases)
        for file in sorted([*folder.rglob("*.yaml"), *folder.rglob("*.yml")]):
            for index, case in enumerate(read_yaml(file, _CaseFile).cases):
                if case.name in cases:
                    reason = f"the name {case.name} is taken"
                    raise DecodeError(reason, f"$.cases[{index}].name", "rename one case", str(file))
                if case.input_file is not None:
                    case = msgspec.structs.replace(case, input_file=str(file.parent / case.input_file))
                cases[case.name] = case
        if len(cases) == before:
            raise UsageError(f"{folder} holds no cases; they go in *.yaml files, as specs/fixtures.md says")
    return list(cases.values())

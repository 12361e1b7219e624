"""Fixtures as data, and the means to run them against chatcodec or any other program."""

from chatcodec.conformance.cases import Case, fixtures_folder, load_cases
from chatcodec.conformance.driver import check_program
from chatcodec.conformance.laws import check_chatcodec
from chatcodec.conformance.outcome import Outcome

__all__ = ["Case", "Outcome", "check_chatcodec", "check_program", "fixtures_folder", "load_cases"]

"""Laws 2 and 3: each difference is a reported loss, each loss is real, and no content is lost unasked."""

from collections import Counter

import pytest

import chatcodec
from chatcodec.history.signed_ids import signature_of
from chatcodec.model import LossError, Signature, ToolCall, jsontext
from tests.properties.dice import for_dice, tokens_in
from tests.properties.documents import DIALECTS, TARGETS, readable, within
from tests.properties.facts import ID_CODES, REGROUPING, facts_of, place_of

each_dialect = pytest.mark.parametrize("dialect", DIALECTS)
_REORDERING = REGROUPING | {"parts-reordered"}
# The facts that the output may have and the source not, and the losses that announce them.
_ADDED_BY = {
    "call id": ID_CODES,
    "part name": ("generated-file-name",),
    "part cache": ("cache-control",),
    "mime_type": ("media-type", "guessed-media-type"),
    "name": ("unknown-tool-name", "calls-split", "call-pairing"),
    "answers": ("call-pairing",),
    "schema": ("tool-schema",),
    "weight": ("calls-split",),
}
# Where LangChain has a call's arguments as text too, that copy keeps the NaN that the object lost.
_SECOND_COPY = ("extra", "langchain", ("$copy", "arguments"))


def check_losses(source, result, target):
    output = chatcodec.decode(result.data, target.partition("@")[0])
    codes, places = set(result.loss_codes), set(map(place_of, result.losses))
    before = facts_of(source, codes, result.losses)
    after = [fact.says for fact in facts_of(output, codes)]
    kept = [fact.says for fact in before if not fact.lost_by & places]
    shown = f"{target} {result.data.decode()} {sorted(places)}"

    silent = Counter(kept) - Counter(after)
    assert not silent, f"lost silently {next(iter(silent))[0]}: {list(silent)} {shown}"
    added = Counter(after) - Counter(kept)
    for loss in result.losses:
        if loss.code == "signature-context":
            # The signature is there still; what it covers is not.
            assert codes - {loss.code}, shown
        elif loss.code == "tool-name":
            # The name is there still, for the provider to reject.
            assert {each.code for each in chatcodec.check(source, target)} & {"tool-name", "declared-name"}, (
                shown
            )
        elif loss.code == "call-pairing" and not tokens_in(source[loss.message].text):
            # Two results without a word can swap their calls and leave the facts as they were.
            continue
        elif loss.kind != "substitute":
            taken = Counter(fact.says for fact in before if place_of(loss) in fact.lost_by)
            assert taken - added, f"not real {loss.code}: {loss.path} {shown}"
    reported = Counter(fact.says for fact in before if fact.lost_by & places)
    # An unknown key whose NaN became null no longer keeps a reader from understanding the object around it.
    uncovered = any(code == "non-finite-number" and path.endswith(".extras") for code, path in places)
    for says in () if uncovered else added - reported:
        if says[:3] == _SECOND_COPY and "non-finite-number" in codes:
            continue
        assert codes.intersection(_ADDED_BY.get(says[0], ())), f"made up {says[0]}: {says} {shown}"
    if not codes & _REORDERING:
        remaining = iter(after)
        assert all(says in remaining for says in kept), f"reordered silently: {shown}"

    signers = {signature.value: signature.provider for signature in within(source, Signature)}
    signers |= {
        each.value: each.provider for call in within(source, ToolCall) if (each := signature_of(call))
    }
    for signature in within(output, Signature):
        assert signature.provider in (None, signers.get(signature.value)), f"another signer: {shown}"
    # The facts of the output show the text of a file that is now base64.
    return tokens_in(ascii([*reported, *after]))


@each_dialect
@for_dice(30)
def test_the_losses_are_exactly_what_the_output_lacks(dialect, dice):
    document, source = readable(dice, dialect)
    for target in TARGETS[dice.pick(0, 1, 2) :: 3]:
        result = chatcodec.encode(source, target, "all")
        accounted = check_losses(source, result, target)
        missing = tokens_in(document) - tokens_in(result.data) - accounted
        assert not missing, f"in no output and no loss: {missing} {target} {result.data.decode()}"
        assert not tokens_in([[loss.path, loss.detail] for loss in result.losses]) & _spoken(source)


def _spoken(conversation):
    return tokens_in([message.text for message in conversation])


@each_dialect
@for_dice(15)
def test_content_is_lost_only_by_the_codes_allowed(dialect, dice):
    document, source = readable(dice, dialect)
    target = dice.pick(*TARGETS)
    everything = chatcodec.encode(source, target, "all")
    needed = {loss.code for loss in everything.losses if loss.kind == "content"}
    assert chatcodec.encode(source, target, needed).data == everything.data
    for code in needed:
        with pytest.raises(LossError) as refusal:
            chatcodec.convert(jsontext.dumps(document), target, dialect, needed - {code})
        assert {loss.code for loss in refusal.value.losses} == {code}
        assert not tokens_in(str(refusal.value)) & _spoken(source)

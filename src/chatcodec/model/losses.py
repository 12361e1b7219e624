"""What a conversion can lose, and the record of it."""

from typing import Literal

from msgspec import Struct

LossKind = Literal["content", "metadata", "substitute"]


class Loss(Struct, frozen=True, gc=False):
    """Something that did not reach the target as it was. It never holds message text."""

    code: str
    kind: LossKind
    # Index of the message in the source; None for the conversation itself.
    message: int | None
    # Place in the source's canonical form, such as "$.messages[3].parts[1]".
    path: str
    detail: str


_MEANINGS: dict[LossKind, dict[str, str]] = {
    "content": {
        "image": "the target cannot hold this image here",
        "audio": "the target cannot hold this audio here",
        "video": "the target cannot hold this video here",
        "file": "the target cannot hold this file here",
        "reasoning": "the target cannot hold this reasoning",
        "signature": "a provider's signature does not reach the target intact",
        "signature-context": "something before this thinking changed, so Anthropic may reject its signature",
        "arguments": "the target needs arguments that are a JSON object; once allowed they are {}",
        "tool-call": "the target cannot hold this call or result; the two go together",
        "call-pairing": "in the target, a result would not pair with the same call as before",
        "tool-error": "the error flag is all that this result says, and the target has none",
        "tool-definitions": "the target has no place for this tool definition",
        "custom-role": "the target has no such role; once allowed it is a user message",
        "removal": "the target has no pending removals; once allowed it is applied",
        "opaque-part": "only the source's dialect understands this part",
        "opaque-message": "only the source's dialect understands this message",
        "extra-content": "the source holds content here that only its dialect understands",
        "tool-name": "the target rejects this tool name; --repair renames it, and once allowed it stays",
        "long-text": "the target's parser refuses text this long; once allowed it is written as it is",
        "weight": "the target cannot keep a model from learning this message",
        "over-limit": "a repair cuts this result, or the oldest messages, to the target's limit",
        "speaker-names": "the target drops the names that tell speakers apart",
    },
    "metadata": {
        "message-id": "the target has no message ids",
        "conversation-id": "the target's document has no place for the conversation's id",
        "call-id": "the target has no call ids; name and position pair calls there",
        "name": "the target has no place for this name",
        "usage": "the target has no place for token usage",
        "model-name": "the target has no place for the model's name",
        "finish-reason": "the target has no place for the finish reason",
        "artifact": "the target has no place for a result's artifact",
        "error-flag": "the target has no error flag; the result's text stays",
        "citation": "the target has no place for this citation",
        "cache-control": "the target has no place for this cache mark",
        "image-detail": "the target has no such detail level",
        "file-name": "the target has no place for the file's name",
        "media-type": "the target does not keep the media type as it is",
        "reasoning-id": "the target has no place for the reasoning item's id",
        "timestamp": "the store keeps this time beside the messages, and it is not carried over",
        "store-field": "the store keeps this column or field beside the messages, and it is not carried over",
        "expiry": "the target store cannot make the conversation expire",
        "unknown-key": "only the source's dialect understands this key",
    },
    "substitute": {
        "generated-id": "the target needs a call id, so a repeatable one was made",
        "rewritten-id": "the target would reject this call id, so call and result got a repeatable one",
        "signed-id": "Gemini's signature was taken out of this call id, where LiteLLM had put it",
        "system-hoisted": "the target keeps system text beside the messages, so this moved to the start",
        "turns-regrouped": "the target joins this message with a neighbour, or splits it",
        "tool-schema": "the target needs a schema for an object here, or cannot enforce it strictly",
        "guessed-media-type": "the target needs a media type, so one was guessed from the URL",
        "generated-file-name": "the target needs a name for an inline file, so one was made from its type",
        "media-kind": "the target tells the kind of media from its type, which names another kind",
        "half-emoji": "the target rejects half an emoji, so it became U+FFFD",
        "developer-role": "a developer message became a system message",
        "standard-role": "a custom role named user or assistant became that role",
        "chunk-as-message": "a stream chunk became a whole message",
        "refusal-as-text": "a refusal became text",
        "custom-call": 'a free-text call became a function call with {"input": text}',
        "calls-split": "parallel calls became call, result, call, result",
        "parts-joined": "several parts were joined with a newline",
        "parts-reordered": "the target keeps these parts in an order of its own",
        "empty-text": "the target rejects blank text, so it became (empty) or was left out",
        "blank-arguments": "blank arguments became {}",
        "unknown-tool-name": "the target needs a tool name, so it became unknown",
        "url-encoded": "characters that the target rejects in a URL were percent-encoded",
        "value-as-text": "the store holds a value that JSON has no form for, such as bytes or a date",
        "large-integer": "JavaScript will round this integer when it reads it",
        "long-decimal": "the target's parser will round this decimal to a double when it reads it",
        "non-finite-number": "the target's parser has no NaN or Infinity, so it became null",
    },
}

# Each code's kind and meaning.
LOSS_CODES: dict[str, tuple[LossKind, str]] = {
    code: (kind, meaning) for kind, codes in _MEANINGS.items() for code, meaning in codes.items()
}

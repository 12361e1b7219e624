"""Small conversations for the store tests, and ways to put them into a store and see them there."""

import json

import chatcodec
from chatcodec.stores.opening import open_source

SECRET = "the vault code is 4711"


def turns(*texts):
    """OpenAI messages by a user and an assistant in turn."""
    return [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]


def source_file(folder, conversations, name="source.jsonl"):
    """JSON Lines of {id: texts or messages}."""
    lines = [
        {"id": key, "messages": turns(*value) if all(isinstance(item, str) for item in value) else value}
        for key, value in conversations.items()
    ]
    path = folder / name
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def texts_in(location, layout=None, name=None):
    with open_source(location, layout, name) as store:
        return {
            record.id: record.fault or [message.text for message in chatcodec.decode(record.data)]
            for record in store.scan()
        }


def counts(report):
    return report.written, report.unchanged, report.rejected

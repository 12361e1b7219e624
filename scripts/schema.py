"""The JSON Schema of the canonical format, from the Structs."""

import json

import msgspec

from chatcodec.dialects.canonical import FORMAT_VERSION
from chatcodec.model import Conversation


def schema_text():
    schema = msgspec.json.schema(Conversation)
    document = schema["$defs"]["Conversation"]
    document["properties"] = {"chatcodec": {"const": FORMAT_VERSION}, **document["properties"]}
    document["required"] = ["chatcodec", "messages"]
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "chatcodec canonical JSON"}
    return json.dumps(head | schema, indent=1) + "\n"

"""The job done with langchain-core. As a script it converts JSON Lines: with_langchain.py INPUT OUTPUT."""

import json
import sys

from langchain_core.messages import (
    convert_to_messages,
    convert_to_openai_messages,
    messages_from_dict,
    messages_to_dict,
)


def to_openai(messages: list[dict]) -> list[dict]:
    return convert_to_openai_messages(messages_from_dict(messages))


def from_openai(messages: list[dict]) -> list[dict]:
    return messages_to_dict(convert_to_messages(messages))


def convert_lines(source: str, target: str) -> None:
    with open(source, encoding="utf-8") as lines, open(target, "w") as output:
        for line in lines:
            record = json.loads(line)
            output.write(json.dumps({"id": record["id"], "messages": to_openai(record["messages"])}) + "\n")


if __name__ == "__main__":
    convert_lines(*sys.argv[1:])

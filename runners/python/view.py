"""Prints each stored history as LangChain Python would send it to OpenAI, one line for each.

Its loader keeps any block unread, so writing back does not show that it knows a block.
"""

import json
import sys

from langchain_core.messages import convert_to_openai_messages, messages_from_dict

for line in sys.stdin:
    print(json.dumps(convert_to_openai_messages(messages_from_dict(json.loads(line)))))

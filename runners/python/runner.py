"""Loads each line with LangChain Python and writes it back. The protocol is in specs/runner-protocol.md.

Usage: python runner.py stored|constructor|flat
"""

import json
import sys

from langchain_core.messages import BaseMessage
from shapes import READ, WRITE

read, write = READ[sys.argv[1]], WRITE[sys.argv[1]]

for line in sys.stdin.buffer:
    try:
        history = read(json.loads(line))
        # load() hands back what it does not recognise as plain data, which would pass for kept.
        if not all(isinstance(message, BaseMessage) for message in history):
            raise TypeError("an item was not loaded as a message")
        print(json.dumps(write(history)), flush=True)
    except Exception as error:
        print("error:", type(error).__name__, ascii(str(error)), flush=True)

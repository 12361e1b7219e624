"""How LangChain Python reads and writes each shape of a history."""

from langchain_core.load import dumpd, load
from langchain_core.messages import messages_from_dict, messages_to_dict

READ = {
    "stored": messages_from_dict,
    "constructor": load,
    "flat": lambda items: messages_from_dict([{"type": item["type"], "data": item} for item in items]),
}
WRITE = {
    "stored": messages_to_dict,
    "constructor": dumpd,
    "flat": lambda history: [message.model_dump() for message in history],
}

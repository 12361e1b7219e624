"""One change made throughout a conversation, a message or a part."""

from collections.abc import Callable
from typing import Any, TypeVar

from chatcodec.model import Conversation, Node, Text
from chatcodec.model.messages import BaseMessage

N = TypeVar("N", bound=Node)


def rebuilt(node: N, change: Callable[..., Any]) -> N:
    """The node and all in it, each as `change(node, **fields)` gives it. `fields` holds its new children."""
    done: N
    if isinstance(node, BaseMessage):
        done = change(node, parts=tuple([rebuilt(part, change) for part in node.parts]))
    elif isinstance(node, Text) and node.citations:
        done = change(node, citations=tuple(map(change, node.citations)))
    elif isinstance(node, Conversation):
        messages = tuple([rebuilt(message, change) for message in node.messages])
        done = change(node, messages=messages, tools=tuple(map(change, node.tools)))
    else:
        done = change(node)
    return done

"""Draws docs/show.svg from the real output of `chatcodec show`. Run it after changing that command."""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

import chatcodec
from chatcodec import assistant, image, system, tool_call, tool_result, user
from chatcodec.model import Usage

WIDTH = 80
PICTURE = Path(__file__).with_name("show.svg")

TIMES = tool_call("timetable", {"from": "Bergen", "to": "Stavanger"}, id="call_1")
FARE = tool_call("fare", {"route": "BGO-SVG", "bicycles": 1}, id="call_2")
HISTORY = [
    system("You book ferry trips. Be brief."),
    user("Can I take this on the morning boat to Stavanger?", image(bytes(48_200), "image/jpeg"), name="Ida"),
    assistant("Let me look.", TIMES, FARE, model="gpt-4o", usage=Usage(412, 58, 470)),
    tool_result(TIMES, "08:10, arriving 13:40"),
    tool_result(FARE, "420 kr, bicycle included"),
    assistant("Yes. It leaves at 08:10 and costs 420 kr with the bicycle.", tool_call("book", id="call_3")),
    user("Hello? Did that go through?", name="Ida"),
]


def draw() -> str:
    settings = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    settings |= {"FORCE_COLOR": "1", "COLUMNS": str(WIDTH), "TERM": "xterm", "PYTHONUTF8": "1"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "chat.json").write_bytes(chatcodec.encode(HISTORY, "langchain-py").data)
        command = [sys.executable, "-m", "chatcodec", "show", "chat.json"]
        output = subprocess.check_output(command, cwd=folder, env=settings, encoding="utf-8")
    console = Console(file=io.StringIO(), width=WIDTH, record=True)
    console.print(Text.from_ansi(output.rstrip()))
    svg = console.export_svg(title="chatcodec show chat.json", theme=MONOKAI, unique_id="show")
    # Without the web fonts that rich links to, the picture loads nothing from elsewhere.
    return svg[: svg.index("@font-face")] + svg[svg.index(".show-matrix") :]


if __name__ == "__main__":
    PICTURE.write_text(draw(), encoding="utf-8")

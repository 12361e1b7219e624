"""A runner for the openai dialect that echoes each line, and misbehaves on one that holds "trip".

Usage: python misbehave.py HOW
"""

import json
import subprocess
import sys
import time

how = sys.argv[1]

for line in sys.stdin:
    if "trip" in line:
        if how == "drop":
            line = json.dumps([{**message, "name": None} for message in json.loads(line)])
        elif how == "reject":
            line = "error: no <names> \x1b[31m\x00"
        elif how == "hang":
            time.sleep(60)
        elif how == "hang-in-a-child":
            subprocess.run([sys.executable, "-c", "import time; time.sleep(60)"])
        elif how == "crash":
            sys.exit("out of memory")
        elif how == "rubbish":
            line = "Starting up..."
        elif how == "foreign":
            line = '[{"role": "user", "content": 7}]'
        elif how == "chatter":
            print("x" * 200_000, file=sys.stderr)
    print(line.rstrip("\n"), flush=True)

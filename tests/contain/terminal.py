"""An interactive shell on a new terminal. Each line of input is JSON: text to type, or a size. Prints what it shows."""

import fcntl
import json
import os
import pty
import struct
import sys
import termios
import threading

child, terminal = pty.fork()
if child == 0:
    os.execve("/bin/bash", ["bash", "--norc", "--noediting", "-i"], {**os.environ, "PS1": "ready> "})


def show() -> None:
    try:
        while text := os.read(terminal, 4096):
            print(json.dumps({"shown": text.decode(errors="replace")}), flush=True)
    except OSError:
        pass


threading.Thread(target=show, daemon=True).start()
for line in sys.stdin:
    order = json.loads(line)
    if "text" in order:
        os.write(terminal, order["text"].encode())
    else:
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", order["rows"], order["columns"], 0, 0))

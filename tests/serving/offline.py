"""Runs a script, and stops and records each attempt to reach anything but loopback.

Usage: offline.py RECORD SCRIPT [ARGUMENT...]
"""

import runpy
import socket
import sys
from pathlib import Path

LOOPBACK = ("127.0.0.1", "::1", "localhost", None)
_HOST_OF = {
    "socket.connect": lambda arguments: arguments[1][0],
    "socket.sendto": lambda arguments: arguments[1][0],
    "socket.getaddrinfo": lambda arguments: arguments[0],
    "socket.gethostbyname": lambda arguments: arguments[0],
    "socket.gethostbyaddr": lambda arguments: arguments[0],
}


def watcher(record):
    def watch(event, arguments):
        if event in _HOST_OF and (host := _HOST_OF[event](arguments)) not in LOOPBACK:
            with Path(record).open("a") as file:
                print(event, host, file=file)
            raise ConnectionRefusedError("This test allows loopback only.")

    return watch


def bind_to_loopback(listener, address, bind=socket.socket.bind):
    """A Space's reload server would take code from any machine."""
    bind(listener, ("127.0.0.1", address[1]) if address[0] == "0.0.0.0" else address)


if __name__ == "__main__":
    _, record, *sys.argv = sys.argv
    socket.socket.bind = bind_to_loopback
    sys.addaudithook(watcher(record))
    sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
    runpy.run_path(sys.argv[0], run_name="__main__")

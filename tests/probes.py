"""Tools that let a test hold a call open and watch what becomes of it. As a script: the server, with them added."""

import os
import sys
import threading
from collections import defaultdict

from filelens.cli import main
from filelens.tools import registry
from filelens.tools.declaration import Param, tool
from filelens.tools.reply import Media, Reply

PATIENCE = 20
NAME = Param("name", required=True)
events = defaultdict(threading.Event)
lock = threading.Lock()


def event(name):
    with lock:
        return events[name]


@tool("lens", "Runs until stopped.", NAME)
def hold(call, *, name):
    call.progress("holding")
    event(f"{name} started").set()
    while not call.stop.is_set():
        event("never").wait(0.005)
    event(f"{name} stopped").set()
    return "stopped"


@tool("lens", "Waits for an event.", NAME)
def expect(call, *, name):
    return str(event(name).wait(PATIENCE))


@tool("write", "A change that ends only when another call has been stopped.", NAME, writes=True)
def outlast(call, *, name):
    event("change started").set()
    event(f"{name} stopped").wait(PATIENCE)
    event("never").wait(0.1)
    return "interrupted" if call.stop.is_set() else "finished"


@tool("lens", "Asks the client's user.")
def ask(call):
    if call.elicit is None:
        return "cannot ask"
    answer = call.elicit("Colour?", {"type": "object", "properties": {"colour": {"type": "string"}}}).result(PATIENCE)
    return f"{answer.action} {answer.content.get('colour')}"


@tool("lens", "Prints, and answers with awkward text.", Param("count", int, default=1))
def babble(call, *, count):
    os.write(1, b"stray\n")
    return '\udce9"\n' * count


@tool("lens", "Answers with media.", NAME)
def media(call, *, name):
    return Reply(media=(Media(name, b"\0\1", "file:///a"),))


TOOLS = {probe.name: probe for probe in (hold, expect, outlast, ask, babble, media)}

if __name__ == "__main__":
    select = registry.select_tools
    registry.select_tools = lambda options: select(options) | TOOLS
    sys.exit(main())

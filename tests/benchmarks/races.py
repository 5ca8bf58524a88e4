"""The whole product on a pty, with its default extensions, and pi on the same work. Children count too."""

from functools import partial
from itertools import pairwise
from statistics import mean, median
from time import perf_counter as now

from benchmarks import peers
from benchmarks.footage import wad
from benchmarks.table import compare
from benchmarks.transcripts import END, markdown, write_session

from support.model_server import Scripted

HALF_BLOCKS = "▀".encode(), "▄".encode()
SIXELS = b"\x1bP0;1q"
TITLE_SECONDS, PLAY_SECONDS = 9, 6


def start(space):
    """An empty session."""
    program = space.open()
    ready = program.first_key()
    program.idle(2)
    written = len(program.output)
    program.idle(1.5)
    return {"first key s": ready, "memory MB": program.resident_mb(), "idle bytes": len(program.output) - written}


def ready(space):
    """A prompt that is typed at the first chance, until the model has it."""
    program = space.open()
    program.first_key()
    program.seconds_until("Ж", lambda: program.send("Ж"))
    program.send("\r")
    while not space.server.requests:
        assert now() - program.started < 60, "the prompt was never sent"
        program.read(0.002)
    return {"first request s": now() - program.started}


def once(space):
    """One prompt with -p, to a model that answers at once."""
    began = now()
    assert "finished" in space.run("-p", "hello")
    return {"wall s": now() - began}


def resume(space, entries=5_000):
    """A session of 5,000 entries that was never compacted."""
    program = space.open("--session", write_session(space.root / "long.jsonl", space.project, entries))
    ready = program.first_key(END)
    program.idle(2)
    return {
        "first key s": ready,
        "key echo ms": median(program.echoes()),
        "memory MB": program.resident_mb(),
        "resize ms": 1000 * program.seconds_until(END, lambda: program.resize(100, 36)),
    }


def stream(space):
    """5,000 characters of Markdown at 100 chunks a second, typing meanwhile."""
    space.server.script = [Scripted(markdown(20), pause=0.01)]
    program = space.open()
    program.first_key()
    program.idle(1.5)
    cpu, written = program.cpu_seconds(), len(program.output)
    program.submit("go")
    program.idle(3)
    echo = median(program.echoes())
    if not program.wrote(END, written):
        program.seconds_until(END)
    size = len(program.output) - written
    return {"CPU s": program.cpu_seconds() - cpu, "output kB": size / 1e3, "key echo ms": echo}


def has_picture(frame):
    return SIXELS in frame or sum(map(frame.count, HALF_BLOCKS)) >= 10


def doom(space, *, sixels=False):
    """The game's own demo on a 200x60 terminal, while a reply streams underneath."""
    space.server.script = [Scripted(markdown(120), pause=0.01)]
    extension = ["-e", peers.PI / "examples/extensions/doom-overlay"] if space.contender == "pi" else []
    program = space.open(*extension, columns=200, rows=60)
    program.has_sixels = sixels
    program.first_key()
    program.idle(1)
    program.submit("go")
    program.idle(0.5)
    load = program.submit(f"/doom-overlay {wad()}", "▀")
    program.idle(TITLE_SECONDS)
    cpu, first = program.cpu_seconds(), len(program.frames) - 1
    program.idle(PLAY_SECONDS)
    cpu = program.cpu_seconds() - cpu
    pictures = {
        at: end - begin
        for (_, begin), (at, end) in pairwise(program.frames[first:])
        if has_picture(program.output[begin:end])
    }
    gaps = sorted(later - earlier for earlier, later in pairwise(pictures))
    return {
        "frames/s": len(pictures) / PLAY_SECONDS,
        "p99 gap ms": 1000 * gaps[int(len(gaps) * 0.99)],
        "CPU ms/frame": 1000 * cpu / len(pictures),
        "kB/frame": mean(pictures.values()) / 1e3,
        "memory MB": program.resident_mb(),
        "load s": load,
    }


ROUNDS = {start: 5, ready: 5, once: 7, resume: 3, stream: 3, doom: 3}


def report(race, rounds):
    if race is doom and not wad():
        print("Not measured: DOOM cannot run.")
        return
    print(race.__doc__)
    contenders = ["iosm", "pi"] if peers.installed() else ["iosm"]
    compare({contender: (contender, race) for contender in contenders}, rounds or ROUNDS[race])


def report_scale(rounds):
    print("Resuming a session of that many entries.")
    columns = {f"{entries:,}": ("iosm", partial(resume, entries=entries)) for entries in (50_000, 5_000)}
    compare(columns, rounds or ROUNDS[resume])

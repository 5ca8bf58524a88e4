"""Resident memory over a minute of streaming replies, with games opening and closing over them."""

from time import perf_counter as now

from benchmarks.footage import wad
from benchmarks.transcripts import markdown
from benchmarks.workspace import Workspace

from support.model_server import Scripted

SECONDS = 60
PLAY_SECONDS = 1.5


def report():
    games = [f"/doom {wad()}", "/snake"] if wad() else ["/snake"]
    print(f"Each round streams 10,000 characters, and opens and closes {'DOOM and ' * bool(wad())}snake meanwhile.")
    print(f"{'round':>6}{'seconds':>10}{'memory MB':>12}")
    with Workspace("iosm") as space:
        program = space.open(columns=200, rows=60)
        program.first_key()
        while now() < program.started + SECONDS:
            space.server.script.append(Scripted(markdown(40), pause=0.003))
            program.submit("go")
            for command in games:
                program.submit(command, "▀")
                program.idle(PLAY_SECONDS)
                program.send("q")
                program.idle(0.3)
            program.output.clear()
            print(f"{len(space.server.requests):>6}{now() - program.started:>10.0f}{program.resident_mb():>12.1f}")

"""The five frame workloads on iosm's engine and, with the same inputs, on OpenTUI and pi-tui."""

import json
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median_low

import numpy as np
from benchmarks import frames, peers
from benchmarks.footage import footage, source

SCREEN, WINDOW = (frames.COLUMNS, frames.ROWS), (frames.WINDOW_COLUMNS, frames.WINDOW_ROWS)
ROUNDS = 5
PEERS = {"OpenTUI": (peers.BUN, "opentui.mjs"), "pi-tui": (peers.NODE, "pi-tui.mjs")}


def write_inputs(folder, noise, lines):
    shutil.copytree(Path(__file__).with_name("peer_frames"), folder, dirs_exist_ok=True)
    (folder / "node_modules").symlink_to(peers.MODULES)
    films = {"A": footage(SCREEN[0], 2 * SCREEN[1]), "D": noise, "E": footage(WINDOW[0], 2 * WINDOW[1])}
    for letter, film in films.items():
        np.insert(film, 3, 255, axis=-1).tofile(folder / f"{letter}.rgba")
    inputs = {"text": lines, "screen": SCREEN, "window": WINDOW, "spinner": frames.SPINNER}
    (folder / "inputs.json").write_text(json.dumps(inputs | {"frames": frames.FRAMES, "warmUp": frames.WARM_UP}))


def measure_peer(command, letter, folder):
    environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
    done = subprocess.run([*command, letter], cwd=folder, env=environment, input="", capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command[-1]} failed on workload {letter}:\n{done.stderr}")
    return frames.Result(*json.loads(done.stdout))


def take_turns(noise, lines, folder, rounds):
    """The median result of each renderer on each workload."""
    results = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        for name, ours in frames.workloads(footage, noise, lines):
            results[name]["iosm"].append(ours)
            for peer, command in PEERS.items():
                results[name][peer].append(measure_peer(command, name[0], folder))
    return {name: {who: median_low(runs) for who, runs in row.items()} for name, row in results.items()}


def report(rounds=None):
    noise = np.random.default_rng(1).integers(0, 256, (frames.FRAMES, 2 * frames.ROWS, frames.COLUMNS, 3), np.uint8)
    lines = frames.code_lines()
    print(f"The game is {source()}.")
    if not peers.installed():
        frames.report(footage, noise, lines)
        return
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(Path(scratch), noise, lines)
        print(f"{f'{frames.COLUMNS}x{frames.ROWS} cells, median a frame':<38}{'CPU ms':>8}{'bytes':>10}  iosm's CPU")
        for name, row in take_turns(noise, lines, scratch, rounds or ROUNDS).items():
            ours = row.pop("iosm")
            print(f"{name:<30}{'iosm':<8}{ours.milliseconds:>8.3f}{ours.size:>10,}")
            for peer, theirs in row.items():
                ratio = ours.milliseconds / theirs.milliseconds
                print(f"{'':<30}{peer:<8}{theirs.milliseconds:>8.3f}{theirs.size:>10,}{ratio:>11.2f}x")

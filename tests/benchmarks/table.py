"""Runs measurements in turn, each in a new workspace, and prints their medians side by side."""

from statistics import median

from benchmarks.workspace import Workspace


def compare(columns, rounds):
    """`columns` maps a heading to a contender and a function from its workspace to named figures.

    With two columns, a third gives the first over the second.
    """
    runs = {heading: [] for heading in columns}
    for _ in range(rounds):
        for heading, (contender, measure) in columns.items():
            with Workspace(contender) as space:
                runs[heading].append(measure(space))
    paired = len(columns) == 2
    print(f"{f'median of {rounds}':<36}" + "".join(f"{heading:>10}" for heading in [*columns, *["ratio"] * paired]))
    for figure in next(iter(runs.values()))[0]:
        values = [median(run[figure] for run in column) for column in runs.values()]
        ratio = f"{values[0] / values[1]:>9.2f}x" if paired and values[1] else ""
        print(f"{figure:<36}" + "".join(f"{value:>10.2f}" for value in values) + ratio)

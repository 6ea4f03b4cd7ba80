#!/usr/bin/env python3
"""Measures gauntlet beside git, prek and lefthook, and prints Markdown tables.

Needs Linux, git, GNU time and pip; the linux corpus needs Debian's linux-source-6.1 package.
Exits with 1 if a command did not do its work. A missed target shows only in the table.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import targets
import wide
from measure import Clock, Invalid
from table import Line, heading
from workshop import CORPORA, Workshop, progress

PROJECT = Path(__file__).resolve().parent.parent
TARGET = PROJECT / os.environ.get("CARGO_TARGET_DIR", "target")
GROUPS = {"targets": [*targets.ROWS], "wide": [*wide.ROWS, "plugins"]}


def arguments() -> argparse.Namespace:
    rows = "\n".join(f"  {group}: {', '.join(names)}" for group, names in GROUPS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"groups and their rows:\n{rows}\n\nexample: benchmarks/run.py all --corpus django",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("rows", nargs="*", default=["targets"], metavar="ROW", help="a row or a group (targets)")
    add("--corpus", action="append", choices=CORPORA, help="leave out the other corpora")
    add("--binary", type=Path, help="the gauntlet to measure (a new release build)")
    add("--work", type=Path, default=TARGET / "benchmark", help="keeps the peers and corpora")
    add("--runs", type=int, help="timed runs of each command (5 to 50, by how long they take)")
    add("--plugin", type=Path, action="append", help="for `plugins` (the built example gates)")
    options = parser.parse_args()
    options.plugin = options.plugin or sorted(PROJECT.glob("examples/gates/*/gate.wasm"))
    options.rows = [row for name in options.rows for row in GROUPS.get(name, [name])]
    if unknown := set(options.rows).difference(*GROUPS.values()):
        parser.error(f"no such row: {', '.join(sorted(unknown))} (--help lists them)")
    return options


def release_build() -> Path:
    subprocess.run(["cargo", "build", "--release"], cwd=PROJECT, check=True)
    return TARGET / "release/gauntlet"


def show(columns: Sequence[str], measurements: Sequence[tuple[str, Iterator[Line]]]) -> bool:
    """Prints each line as soon as it is measured. Returns whether all of them could be."""
    if measurements:
        print(heading(columns), flush=True)
    valid = True
    for name, lines in measurements:
        try:
            for line in lines:
                print(line, flush=True)
        except Invalid as cause:
            print(Line([name, "not measured", *[""] * (len(columns) - 2)], False), flush=True)
            progress(f"{name}: {cause}")
            valid = False
    return valid


def main() -> int:
    options = arguments()
    binary = (options.binary or release_build()).resolve()
    shop = Workshop(options.work.resolve(), binary, Clock(options.runs))
    print(
        f"Medians of whole processes, on {os.cpu_count()} cores at a load of {os.getloadavg()[0]:.1f}."
    )
    cells = [
        (f"{name} {corpus}", row.measure(shop, corpus))
        for name, row in targets.ROWS.items()
        for corpus in row.corpora
        if name in options.rows and corpus in ["", *(options.corpus or CORPORA)]
    ]
    cases = [
        (f"{case[0]}, {case[1].unit}", wide.measure(shop, case))
        for name, row in {**wide.ROWS, "plugins": wide.plugin_cases(options.plugin)}.items()
        for case in row
        if name in options.rows
    ]
    if not cells and not cases:
        sys.exit("Nothing to measure: those rows use other corpora, or no plugin is built.")
    return 0 if all([show(targets.COLUMNS, cells), show(wide.COLUMNS, cases)]) else 1


if __name__ == "__main__":
    sys.exit(main())

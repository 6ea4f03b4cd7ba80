"""Times whole processes, and refuses a time for work that was not done."""

import os
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path


class Invalid(Exception):
    """A command did not do the work that it was measured for."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Invalid(complaint)


@dataclass(frozen=True)
class Time:
    """Milliseconds. `cpu` counts the processes that the command waited for."""

    wall: float
    cpu: float

    def __str__(self) -> str:
        digits = 1 if self.wall < 100 else 0
        return f"{self.wall:,.{digits}f} ms (CPU {self.cpu:,.{digits}f})"


@dataclass(frozen=True)
class Command:
    argv: Sequence[str | Path]
    cwd: Path
    env: Mapping[str, str]
    stdin: str = ""
    code: int = 0
    says: Sequence[str] = ()
    """Regular expressions that the output must match."""
    before: Callable[[], object] = lambda: None
    """Sets the scene, off the clock."""
    after: Callable[[], object] = lambda: None
    """Checks the work of a command that says nothing."""

    def run(self) -> tuple[Time, str]:
        self.before()
        # With files for its streams, the command never waits for this process.
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as output:
            stdin.write(self.stdin.encode())
            stdin.seek(0)
            start = time.perf_counter()
            process = subprocess.Popen(
                self.argv, cwd=self.cwd, env=self.env, stdin=stdin, stdout=output, stderr=output
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            text = output.read().decode(errors="replace")
        name = shlex.join([Path(self.argv[0]).name, *map(str, self.argv[1:])])
        code = process.returncode
        require(code == self.code, f"`{name}` exited with {code}, not {self.code}\n{text[-2000:]}")
        for pattern in self.says:
            require(re.search(pattern, text), f"`{name}` did not say `{pattern}`\n{text[-2000:]}")
        self.after()
        return Time(wall * 1000, (usage.ru_utime + usage.ru_stime) * 1000), text

    def output(self) -> str:
        return self.run()[1]

    def peak_megabytes(self) -> float:
        """The most resident memory of the command, or of any one process under it."""
        # A direct child would inherit this process's own peak, so GNU time stands between.
        with tempfile.NamedTemporaryFile("r") as report:
            replace(self, argv=["time", "-qf%M", "-o", report.name, *self.argv]).run()
            return int(report.read()) * 1024 / 1e6


@dataclass(frozen=True)
class Clock:
    runs: int | None
    """With none, each comparison gets 5 to 50 runs, as many as fit in a few seconds."""

    def side_by_side(self, *commands: Command) -> list[Time]:
        """The median of each command. They take turns, so that they share any other load."""
        for command in commands:
            command.run()
        rounds: list[list[Time]] = []
        deadline = time.monotonic() + 4
        while len(rounds) < (self.runs or (50 if time.monotonic() < deadline else 5)):
            rounds.append([command.run()[0] for command in commands])
        return [
            Time(statistics.median(t.wall for t in times), statistics.median(t.cpu for t in times))
            for times in zip(*rounds, strict=True)
        ]

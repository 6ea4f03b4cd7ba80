"""prek and lefthook, each set up as fast as it goes while it still finds the changes itself."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from measure import Command
from workshop import Repository, Workshop

# Fixers only report, as gauntlet does, and that also spares prek a `git diff`. Sizes are checked
# only for staged files, since `--enforce-all` would take half of prek's time.
BUILT_INS = {
    "trailing-whitespace": ["--check"],
    "end-of-file-fixer": ["--check"],
    "mixed-line-ending": ["--fix=no"],
    "fix-byte-order-marker": ["--check"],
    "check-merge-conflict": ["--assume-in-merge"],
    "check-added-large-files": [],
    "check-case-conflict": [],
    "check-json": [],
    "check-yaml": ["--allow-multiple-documents"],
    "check-toml": [],
    "check-xml": [],
    "detect-private-key": [],
}


def prek(shop: Workshop, repository: Repository, source: object, *args: str) -> Command:
    # Naming the configuration saves the search for nested projects.
    config = shop.home / "prek.yaml"
    config.write_text(json.dumps({"repos": [source]}))
    return repository.command(shop.peer("prek"), "run", "--config", config, *args)


def prek_commands(shop: Workshop, repository: Repository, names: Sequence[str]) -> Command:
    # Hooks of one priority run in parallel.
    hook = {"entry": "true", "language": "system", "pass_filenames": False, "priority": 0}
    hooks = [{"id": name, "name": name, **hook} for name in names]
    command = prek(shop, repository, {"repo": "local", "hooks": hooks})
    return replace(command, says=[rf"{name}\.+Passed" for name in names])


def prek_built_ins(shop: Workshop, repository: Repository, faulty: Sequence[str]) -> Command:
    hooks = [{"id": name, "args": args, "priority": 0} for name, args in BUILT_INS.items()]
    command = prek(shop, repository, {"repo": "builtin", "hooks": hooks}, "--all-files")
    return replace(command, code=1, says=[re.escape(path) for path in faulty])


def lefthook_commands(shop: Workshop, repository: Repository, names: Sequence[str]) -> Command:
    hook = {"parallel": True, "commands": {name: {"run": "true"} for name in names}}
    config = shop.home / "lefthook.json"
    config.write_text(json.dumps({"output": ["success"], "pre-commit": hook}))
    options = ("--no-auto-install", "--no-tty", "--skip-lfs")
    return replace(
        repository.command(shop.peer("lefthook"), "run", "pre-commit", *options),
        env={**repository.env, "LEFTHOOK_CONFIG": str(config)},
        says=[rf"{name} \([\d.]+ seconds\)" for name in names],
    )

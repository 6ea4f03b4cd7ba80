# What the checks need on a CI machine. Every key is optional.

# Runs before each check that is a command.
@SETUP@

# Versions of node, python, go, bun and ruby, where the runner's own will not do.
# runtimes:
#   node: {version: "22"}

# Service containers, as GitHub Actions defines them. After a change, run `gauntlet ci init --force`.
# services:
#   redis: {image: "redis:7", ports: ["6379:6379"]}

# With this list, CI runs only the checks in it, and sets up only the runtimes that each requires.
# checks:
#   - name: test
#     requires_runtimes: [node]
#     setup:
#       - {name: Build, run: npm run build}

#!/bin/sh
# Stands in for `claude`: objects to a file whose first line is `BUG in PATH`, and counts its calls.
if [ "$1" = --version ]; then
    echo 2.0.0
    exit
fi
echo review >>"$CALLS"
path=$(sed -n 's/^+BUG in //p' | tail -n 1)
answer='{"status":"pass","violations":[]}'
if [ -n "$path" ]; then
    answer='{"status":"fail","violations":[{"file":"'$path'","line":1,"issue":"a bug","priority":"high"}]}'
fi
printf '{"type":"result","subtype":"success","is_error":false,"result":"%s","structured_output":%s}\n' \
    "$(echo "$answer" | sed 's/"/\\"/g')" "$answer"

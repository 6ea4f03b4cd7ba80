#!/bin/sh
set -eu

total=$(sh total.sh bread tea)
if [ "$total" != 570 ]; then
    echo "bread and tea cost $total, not 570"
    exit 1
fi

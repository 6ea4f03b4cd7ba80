#!/bin/sh
# Prints the price, in cents, of the named goods.
set -eu

total=0
for name; do
    price=$(sed -n "s/^ *\"$name\": *\([0-9]*\).*/\1/p" prices.json | tail -n 1)
    total=$((total + price))
done
echo "$total"

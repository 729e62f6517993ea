#!/bin/sh
# usage: from_help.sh PROGRAM SCRIPT OUTPUT
# Feeds the program's version, its help and each command's help to help.awk and SCRIPT.
set -eu
program=$1 script=$2 output=$3
trap 'rm -f "$output.help" "$output.part"' EXIT

{
  "$program" --version
  "$program" --help
  for command in $("$program" --help | awk '/^Commands:/ { on = 1 } /^$/ { on = 0 } on && /^  [a-z]/ { print $1 }'); do
    "$program" "$command" --help
  done
} >"$output.help"
awk -f "$(dirname "$0")/help.awk" -f "$script" "$output.help" >"$output.part"
mv "$output.part" "$output"

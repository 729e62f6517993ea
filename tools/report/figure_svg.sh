#!/bin/bash
# Prints one figure of a report as SVG, drawn by headless Chromium. Without FIGURE, lists the figures.
set -euo pipefail
[[ $# -ge 1 && $# -le 2 && -f $1 ]] || { echo "usage: $0 REPORT.html [FIGURE]" >&2; exit 2; }
figures=$(sed -n 's|^<figure id="\([^"]*\)"><h3>\([^<]*\)<.*|\1\t\2|p' "$1")
[[ $# -eq 2 ]] || { echo "$figures"; exit; }
grep -qxF -- "$2" <<<"$(cut -f1 <<<"$figures")" || { echo "$1 has no figure '$2': leave it out for a list" >&2; exit 2; }
command -v chromium >/dev/null || { echo "chromium is not on PATH" >&2; exit 2; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -- "$1" "$work/report.html"
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
       --disable-component-update --disable-sync "--user-data-dir=$work/profile")
[[ $EUID -ne 0 ]] || flags+=(--no-sandbox)
svg=$(chromium "${flags[@]}" --dump-dom "file://$work/report.html?svg=$2" 2>"$work/log" | sed -n 's/^svg://p') || true
[[ -n $svg ]] || { cat "$work/log" >&2; echo "chromium did not draw '$2'" >&2; exit 1; }
base64 -d <<<"$svg"

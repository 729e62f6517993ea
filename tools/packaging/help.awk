# Reads what from_help.sh collects. Page 0 is the overview, and pages 1 .. pages are the commands'. For page p:
#
#   command[p], usage[p], about[p], examples[p]    the last two hold whole lines
#   flags[p]                                       how many; for f = 1 .. flags[p]:
#   group[p, f], flag[p, f], value[p, f], meaning[p, f]
#
# and summary[COMMAND] is the command's line in the overview.

function trim(text) {
  sub(/^ +/, "", text)
  sub(/ +$/, "", text)
  return text
}

# "--out DIR    keep the result here", or "-h [ --help ]    print this help"
function read_flag(line,    f, gap, words) {
  f = ++flags[pages]
  sub(/^-[a-z] \[ /, "", line)
  sub(/ \]/, "", line)
  gap = index(line "  ", "  ")
  split(substr(line, 1, gap - 1), words, " ")
  group[pages, f] = heading
  flag[pages, f] = words[1]
  value[pages, f] = words[2]
  meaning[pages, f] = trim(substr(line, gap))
}

BEGIN { pages = -1 }
NR == 1 { version = $0; next }
/^usage: / { command[++pages] = $3; usage[pages] = substr($0, 8); heading = ""; blank = 0; next }
/^$/ { blank = 1; next }
blank && /^[A-Z][^.]*:$/ { heading = substr($0, 1, length($0) - 1); blank = 0; next }
{ blank = 0 }
heading == "" { about[pages] = about[pages] $0 "\n"; next }
heading == "Examples" { examples[pages] = examples[pages] trim($0) "\n"; next }
heading == "Commands" { if (/^  [a-z]/) summary[$1] = trim(substr(trim($0), length($1) + 1)); next }
/^  -/ { read_flag(trim($0)); next }
{ meaning[pages, flags[pages]] = trim(meaning[pages, flags[pages]] " " trim($0)) }

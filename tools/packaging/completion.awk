# Writes the bash completion from what help.awk has read. It works with or without the bash-completion package.

# The names in prose such as "a (the default), b or c, or a file". Fewer than three are not taken for a list.
function listed(text,    items, count, i, names, found) {
  gsub(/ *\([^)]*\)/, "", text)
  gsub(/;| or /, ",", text)
  count = split(text, items, ",")
  for (i = 1; i <= count; ++i) {
    if (trim(items[i]) ~ /^[a-z][a-z0-9-]*$/) { names = names " " trim(items[i]); ++found }
  }
  return found >= 3 ? trim(names) : ""
}

# What a placeholder such as DIR, A.npy or NAME|FILE lets the shell add.
function paths(placeholder) {
  if (placeholder ~ /^DIR/) return "-d"
  return placeholder ~ /FILE|PATH|WORKLOAD|TRACE|\./ ? "-f" : ""
}

function print_case(pattern, names, path_option) {
  printf "    %s) names='%s' paths='%s' ;;\n", pattern, names, path_option
}

function print_values(p,    f, names) {
  for (f = 1; f <= flags[p]; ++f) {
    if (value[p, f] == "") continue
    names = value[p, f] ~ /^[a-z0-9|-]+$/ ? value[p, f] : listed(meaning[p, f])
    gsub(/\|/, " ", names)
    print_case("'" command[p] " " flag[p, f] " '*", names, paths(value[p, f]))
  }
}

function print_flags(p,    f, names) {
  for (f = 1; f <= flags[p]; ++f) names = names " " flag[p, f]
  print_case("'" command[p] " '*' -'*", trim(names), "")
}

# For a usage such as "fxsim data (fetch mnist|cifar10 | list)".
function print_verbs(p,    text, forms, count, i, words, verbs) {
  text = substr(usage[p], index(usage[p], "(") + 1)
  count = split(substr(text, 1, index(text, ")") - 1), forms, / \| /)
  for (i = 1; i <= count; ++i) {
    split(forms[i], words, " ")
    verbs = verbs " " words[1]
    gsub(/\|/, " ", words[2])
    print_case("'" command[p] " " words[1] " '*", words[2], "")
  }
  print_case("'" command[p] " " command[p] " '*", trim(verbs), "")
}

# The built-in names are in a sentence such as "WORKLOAD is a, b or c." or "FILE may also be: a, b or c."
# Later commands with the same placeholder share them.
function print_operand(p,    words, text) {
  split(usage[p], words, " ")
  if (words[3] ~ /^\([a-z]/) return print_verbs(p)
  if (words[3] !~ /^[A-Z]/) return
  text = about[p]
  gsub(/\n/, " ", text)
  text = match(text, words[3] "( is|[^.:]*:) ") ? substr(text, RSTART + RLENGTH) : ""
  sub(/\. .*/, "", text)
  if (listed(text) != "") builtin[words[3]] = listed(text)
  print_case("'" command[p] " '*", builtin[words[3]], paths(words[3]))
}

END {
  for (p = 1; p <= pages; ++p) commands = commands command[p] " "
  print "# Completion for " version ", generated from its --help."
  print "_fxsim() {"
  print "  local word=$2 previous=$3 command='' names='' paths=''"
  print "  if ((COMP_CWORD > 1)); then command=${COMP_WORDS[1]}; fi"
  print "  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi"
  print "  case \"$command $previous $word\" in"
  print_case("' '*", commands "--help --version", "")
  for (p = 1; p <= pages; ++p) { print_values(p); print_flags(p); print_operand(p) }
  print "  esac"
  print "  mapfile -t COMPREPLY < <("
  print "    compgen -W \"$names\" -- \"$word\""
  print "    if [[ $paths ]]; then compgen \"$paths\" -- \"$word\"; fi"
  print "  )"
  print "}"
  print "complete -o filenames -F _fxsim fxsim"
}

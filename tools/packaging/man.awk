# Writes the man page from what help.awk has read.

# Makes lines of text safe for roff, with the ASCII characters that a shell needs.
function roff(text,    i, c, out) {
  sub(/\n$/, "", text)
  out = "\\&"
  for (i = 1; i <= length(text); ++i) {
    c = substr(text, i, 1)
    out = out (c in escape ? escape[c] : c)
  }
  return out
}

function print_command(p,    f) {
  print ".SH \"FXSIM " toupper(command[p]) "\"\n\\fB" roff(usage[p]) "\\fR\n.PP\n" roff(about[p])
  for (f = 1; f <= flags[p]; ++f) {
    if (group[p, f] != group[p, f - 1]) print ".SS " roff(group[p, f])
    print ".TP\n\\fB" roff(flag[p, f]) "\\fR" (value[p, f] == "" ? "" : " \\fI" roff(value[p, f]) "\\fR")
    print roff(meaning[p, f])
  }
  if (examples[p] != "") print ".SS Examples\n.EX\n" roff(examples[p]) "\n.EE"
}

END {
  escape["\\"] = "\\e"; escape["-"] = "\\-"; escape["'"] = "\\(aq"; escape["~"] = "\\(ti"; escape["\n"] = "\n\\&"

  print ".TH FXSIM 1 \"\" \"" version "\" \"User Commands\"\n.nh\n.ad l"
  print ".SH NAME\nfxsim \\- simulate an FPGA that trains neural networks in fixed point"
  print ".SH SYNOPSIS\n\\fB" roff(usage[0]) "\\fR\n.SH DESCRIPTION\n" roff(about[0])
  for (p = 1; p <= pages; ++p) print ".TP\n\\fB" roff(command[p]) "\\fR\n" roff(summary[command[p]])
  for (p = 1; p <= pages; ++p) print_command(p)
  print ".SH \"EXIT STATUS\"\n0 on success, 2 for bad input or usage, and 1 for any other failure."
  print ".SH \"SEE ALSO\"\nThe manual, in \\fIshare/doc/fxsim\\fR under the prefix that fxsim is installed in."
}

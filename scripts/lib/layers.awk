# Fails if a source file includes from a folder that its own may not know. See docs/architecture.md.
BEGIN {
  may["diag"] = ""
  may["verbs"] = "diag"
  may["regcache"] = "diag verbs"
  may["connmgr"] = "diag verbs"
  may["netmod/link"] = "diag verbs regcache connmgr"
  may["netmod/engine"] = "diag regcache netmod/link netmod/candor.h"
  may["netmod"] = "diag verbs regcache connmgr netmod/link netmod/engine netmod/candor.h"
  may["netmod/candor.h"] = may["netmod/mpich"] = may["bench"] = ""
  may["cli"] = may["netmod"] " netmod bench"
}

function layer_of(path) {
  while (!(path in may) && sub(/\/[^\/]*$/, "", path)) continue
  return path
}

function refuse(what) {
  printf "%s:%d: %s may not include %s\n", FILENAME, FNR, own, what
  failed = 1
}

FNR == 1 { own = layer_of(FILENAME) }
!(own in may) { next }
/^#include "[^"]*\// {
  split($0, quoted, "\"")
  theirs = layer_of(quoted[2])
  if (theirs != own && !index(" " may[own] " ", " " theirs " ")) refuse(theirs)
}
/^#include [<"]mpi/ && own != "netmod/mpich" && own != "bench" && FILENAME !~ /^cli\/doctor\/job\// {
  refuse("MPICH's headers")
}
END { exit failed }

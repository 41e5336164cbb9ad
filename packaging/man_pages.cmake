# Writes a man page for the candor command and for each subcommand, from their help.

function(write_page name see_also)
  execute_process(COMMAND ${candor} ${ARGN} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" help "${help}")
  string(REGEX REPLACE "^([^\n]*)\n+(Usage: )?candor" "\\1\n.SH SYNOPSIS\n.nf\ncandor" help "${help}")
  string(REGEX REPLACE "\n\n([A-Z][A-Za-z ]*):\n" "\n.SH \\1\n.nf\n" help "${help}")
  string(TOUPPER ${name} title)
  file(WRITE man1/${name}.1
       ".TH ${title} 1 \"\" \"Candor ${version}\"\n.SH NAME\n${name} \\- ${help}"
       ".SH SEE ALSO\n.fi\n${see_also}, and the manual in share/doc/candor under the same prefix.\n")
endfunction()

execute_process(COMMAND ${candor} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n  [a-z]+ " subcommands "${help}")
list(TRANSFORM subcommands STRIP)
foreach(subcommand ${subcommands})
  write_page(candor-${subcommand} "candor(1)" ${subcommand})
  string(APPEND pages "candor-${subcommand}(1), ")
endforeach()
write_page(candor "${pages}mpiexec(1)")

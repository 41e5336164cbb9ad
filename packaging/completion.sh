# shellcheck shell=bash
# Completes the candor command from its own help, and with file names where that offers nothing.

_candor() {
  local candor=$1 word=$2 subcommand=() choices=''
  ((COMP_CWORD < 2)) || subcommand=("${COMP_WORDS[1]}")
  if [[ $word == -* ]]; then
    choices=$("$candor" "${subcommand[@]}" --help | sed -nE 's/^ +(-[a-z], *)?(--[a-z-]+).*/\2/p')
  elif ((COMP_CWORD == 1)); then
    choices=$("$candor" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p')
  elif [[ ${subcommand[0]} == explain ]]; then
    choices=$("$candor" explain | sed -nE 's/^ *([a-z0-9-]+)  .*/\1/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _candor candor

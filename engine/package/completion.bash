# Completes recount's commands and flags from its own --help, so that it is never out of date.
_recount() {
  local tool=$1 word=$2 previous=$3 words=
  if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
    words=$("$tool" --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')
  elif ((COMP_CWORD == 1)); then
    words="--help --version"
  elif [[ $previous == -o || $previous == --output ]]; then
    words=$("$tool" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/.*One of: //p' | tr -d ,)
  elif [[ $word == -* ]]; then
    words=$("$tool" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -Eo '^ +-(, +-|[^ ])*' | grep -o -- '--[a-z-]*')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _recount recount kubectl-recount

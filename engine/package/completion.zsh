#compdef recount kubectl-recount
# Completes recount's commands and flags from its own --help, so that it is never out of date.
local -a choices
if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
  choices=(${(f)"$(${~words[1]} --help | sed -n 's/^  \([a-z][a-z]*\)   */\1:/p')"})
  _describe command choices
elif ((CURRENT == 2)); then
  compadd -- --help --version
elif [[ $words[CURRENT-1] == (-o|--output) ]]; then
  compadd -- $(${~words[1]} $words[2] --help 2>/dev/null | sed -n 's/.*One of: //p' | tr -d ,)
elif [[ $PREFIX == -* ]]; then
  compadd -- $(${~words[1]} $words[2] --help 2>/dev/null | grep -Eo '^ +-(, +-|[^ ])*' | grep -o -- '--[a-z-]*')
else
  _files
fi

_recount() {
  mapfile -t COMPREPLY < <(kubectl_complete-recount "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _recount recount kubectl-recount

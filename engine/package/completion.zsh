#compdef recount kubectl-recount
compadd -- ${(f)"$(kubectl_complete-recount "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"} || _files

# Bash completion for gcatlas.
# shellcheck shell=bash

# Sets the caller's `commands`, and the `options` and `operands` of command $1. Fails if there is no such
# command.
_gcatlas_describe() {
    : @COMMAND_TABLE@
}

# Adds the completions of word $2. $1 is :file, :directory, :target, :nothing, or choices as "a|b".
_gcatlas_offer() {
    local found=() pids
    case $1 in
    :nothing) ;;
    :file | :directory)
        compopt -o filenames 2>/dev/null
        mapfile -t found < <(compgen -A "${1#:}" -- "$2")
        ;;
    :target)
        pids=$("${COMP_WORDS[0]}" ps --format csv 2>/dev/null | grep -o '^[0-9][0-9]*')
        mapfile -t found < <(compgen -W "$pids" -- "$2")
        _gcatlas_offer :file "$2"
        ;;
    *) mapfile -t found < <(compgen -W "${1//|/ }" -- "$2") ;;
    esac
    COMPREPLY+=("${found[@]}")
}

_gcatlas() {
    local commands='' operands=() word=${COMP_WORDS[COMP_CWORD]} typed first=2 seen=0 pending=''
    local -A options=()
    COMPREPLY=()

    if ((COMP_CWORD == 1)) || ! _gcatlas_describe "${COMP_WORDS[1]}"; then
        _gcatlas_describe report
        first=1
    fi
    options[--help]=''
    ((COMP_CWORD > 1)) || options[--version]=''

    # Bash splits --name=value into three words.
    for typed in "${COMP_WORDS[@]:first:COMP_CWORD-first}"; do
        if [[ -n $pending ]]; then
            [[ $typed == = ]] || pending=''
        elif [[ $typed == = ]]; then
            pending=:nothing
        elif [[ $typed == -* ]]; then
            pending=${options[$typed]-}
        else
            ((++seen))
        fi
    done

    if [[ -n $pending ]]; then
        _gcatlas_offer "$pending" "${word#=}"
    elif [[ $word == -* ]] || ((seen >= ${#operands[@]})); then
        _gcatlas_offer "${!options[*]}" "$word"
    else
        ((COMP_CWORD > 1)) || _gcatlas_offer "$commands" "$word"
        # Files would drown the commands, so the first word is a target only if it can be no command.
        ((${#COMPREPLY[@]} > 0)) || _gcatlas_offer "${operands[seen]}" "$word"
    fi
}

complete -F _gcatlas gcatlas

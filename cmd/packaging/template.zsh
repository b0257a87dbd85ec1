#compdef gcatlas

# Sets the caller's `subcommands`, and the `specifications` of command $1. Fails if there is no such command.
_gcatlas_describe() {
    : @COMMAND_TABLE@
}

_gcatlas_targets() {
    local -a pids=(${(f)"$(_call_program pids $program ps --format csv 2>/dev/null | grep -o '^[0-9][0-9]*')"})
    _alternative "pids:running JVM:($pids)" 'files:core or recording:_files'
}

_gcatlas() {
    local program=$words[1]
    local -a subcommands specifications

    if ((CURRENT > 2)) && _gcatlas_describe $words[2]; then
        shift words
        ((CURRENT--))
    else
        _gcatlas_describe report
        # Files would drown the commands, so the first word is a target only if it can be no command.
        if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
            _describe command subcommands || _gcatlas_targets
            return
        fi
        specifications+=('(- : *)--version[print the version]')
    fi
    _arguments '(- : *)--help[show the options and examples]' $specifications
}

_gcatlas "$@"

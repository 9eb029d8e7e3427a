# Completion for tracewire. The command itself knows its plugins and their options.
# shellcheck shell=bash

# Completes the traced command as if it began the line.
_tracewire_command()
{
    local index
    for ((index = 1; index < COMP_CWORD; index++)); do
        if [[ ${COMP_WORDS[index]} == -- ]]; then
            _command_offset $((index + 1))
            return
        fi
    done
}

_tracewire()
{
    # shellcheck disable=SC2034 # _init_completion sets prev too
    local cur prev words cword lines
    _init_completion -n =: || return

    mapfile -t lines < <("${words[0]/#\~\//$HOME/}" __complete "${words[@]:1:cword-1}" "$cur" \
        2>/dev/null)
    if [[ ${lines[0]-} == :* && $cur == --*=* ]]; then
        cur=${cur#*=}
    fi
    case ${lines[0]-} in
    :files) _filedir ;;
    :dirs) _filedir -d ;;
    :users) mapfile -t COMPREPLY < <(compgen -u -- "$cur") ;;
    :command) _tracewire_command ;;
    *)
        # Readline replaces only what follows the last = or : of the word.
        local kept=${cur%"${cur##*[=:]}"} line
        for line in "${lines[@]}"; do
            line=${line%%$'\t'*}
            if [[ $line == "$cur"* ]]; then
                COMPREPLY+=("${line#"$kept"}")
            fi
        done
        ;;
    esac
}

complete -F _tracewire tracewire

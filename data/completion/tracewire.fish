# Completion for tracewire. The command itself knows its plugins and their options.

function __tracewire_complete
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex -- '^~/' "$HOME/" $words[1])
    set -l lines ($program __complete $words[2..-1] "$current" 2>/dev/null)
    set -l flag (string match --regex -- '^--[^=]+=' "$current")
    set -l value (string replace --regex -- '^--[^=]+=' '' "$current")

    switch "$lines[1]"
        case :files
            printf '%s\n' "$flag"(__fish_complete_path "$value")
        case :dirs
            printf '%s\n' "$flag"(__fish_complete_directories "$value")
        case :users
            printf '%s\n' "$flag"(__fish_complete_users)
        case :command
            # Complete the traced command as if it began the line.
            set -l dashes (contains --index -- -- $words); or return
            set --erase words[1..$dashes]
            complete --do-complete (string join -- ' ' (string escape -- $words) "$current" | string collect --allow-empty)
        case '*'
            printf '%s\n' $lines
    end
end

complete --command tracewire --no-files --arguments '(__tracewire_complete)'

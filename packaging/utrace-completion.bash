# Completes the utrace command in bash, through the bash-completion package.

_utrace_options() {
    local comparing='--fail-above --json --markdown --html --frames --time --frame-on --by --top'
    local tracing='--output --tracepoints --indirects --serialize --statistics --shaders'
    tracing+=' --last --delay --duration'
    case $1 in
    record) echo --slow-frame "$tracing" ;;
    top) echo --interval --json --frame-on "$tracing" ;;
    report) echo --json --html --frames --time --frame-on --by --top ;;
    diff) echo --vs "$comparing" ;;
    compare) echo --runs --warmup --keep --tracepoints "$comparing" ;;
    convert) echo --output ;;
    doctor) echo --json ;;
    '') echo --version ;;
    esac
}

_utrace_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur")
}

# Prints where the recorded program stands among the words, if it has been reached.
_utrace_program_index() {
    local i
    for ((i = 2; i <= COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --)
            ((i < COMP_CWORD)) && echo $((i + 1))
            return
            ;;
        -o | --output | --tracepoints | --shaders | --last | --slow-frame | --delay | --duration | \
            --interval | --frame-on)
            [[ ${COMP_WORDS[i + 1]-} == = ]] && ((i++))
            ((i++))
            ;;
        -*) ;;
        *)
            echo "$i"
            return
            ;;
        esac
    done
}

_utrace() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split command='' program
    _init_completion -s || return
    ((cword > 1)) && command=${words[1]}

    if [[ $command == @(record|top) ]] && program=$(_utrace_program_index) && [[ $program ]]; then
        _command_offset "$program"
    elif [[ $prev == @(-o|--output|--html) ]]; then
        _filedir
    elif [[ $prev == --@(keep|shaders) ]]; then
        _filedir -d
    elif [[ $prev == --@(tracepoints|last|slow-frame|delay|duration|interval|frames|time|frame-on|by|top|fail-above|runs|warmup) ]]; then
        COMPREPLY=()
    elif [[ $cur == -* ]]; then
        _utrace_offer --help "$(_utrace_options "$command")"
    elif [[ -z $command || $command == help ]]; then
        _utrace_offer record top report diff compare convert doctor help
    else
        _filedir
    fi
}

complete -F _utrace utrace

# shellcheck shell=bash
# Bash completion. Options and events are asked of hotwalk itself, so they are never out of date.

_hotwalk_jvms() {
    pgrep -x java 2>/dev/null
}

_hotwalk() {
    local program=$1 current=$2 previous=$3 commands="record top dump report diff agent list doctor" command=record words=
    [[ $COMP_CWORD -gt 1 && " $commands " == *" ${COMP_WORDS[1]} "* ]] && command=${COMP_WORDS[1]}
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]] && return

    case $previous in
    -e | --event) words=$("$program" list 2>/dev/null | awk -v before="${current%"${current##*,}"}" '$1 !~ /:/ { print before $1 }') ;;
    -o | --output) words="html collapsed pprof jfr otlp text json tree traces" ;;
    --state) words="java native vm blocked" ;;
    -f | --*file | --stats | --btf | --directory | --cgroup) return ;;
    *)
        if [[ $current == -* ]]; then
            words=$("$program" "$command" --help | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p')
        elif [[ $command != report && $command != diff ]]; then
            words=$(_hotwalk_jvms)
            [[ $COMP_CWORD == 1 ]] && words="$commands $words"
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _hotwalk hotwalk

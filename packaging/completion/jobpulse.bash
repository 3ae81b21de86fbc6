# shellcheck shell=bash
# Completion of jobpulse in bash. The program itself says what may come next.

# Sets words to those before the cursor, and starts to their places in
# COMP_WORDS. Bash has split them at each = and :, which this undoes.
_jobpulse_words() {
    local line=${COMP_LINE:0:COMP_POINT} before word i

    for ((i = 0; i <= COMP_CWORD; i++)); do
        before=$line
        line=${line#"${line%%[![:space:]]*}"}
        word=${line:0:${#COMP_WORDS[i]}}
        if ((i > 0)) && [[ $line == "$before" ]]; then
            words[${#words[@]} - 1]+=$word
        else
            words+=("$word")
            starts+=("$i")
        fi
        line=${line:${#word}}
    done
}

# $2 is the part of the last word that a reply replaces.
_jobpulse() {
    local words=() starts=() answer reply kept

    _jobpulse_words
    mapfile -t answer < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
    COMPREPLY=()
    case ${answer[0]-} in
    words)
        kept=${words[${#words[@]} - 1]%"$2"}
        for reply in "${answer[@]:1}"; do
            reply=${reply%%$'\t'*}
            COMPREPLY+=("${reply#"$kept"}")
        done
        [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
        ;;
    files)
        compopt -o default
        ;;
    users)
        mapfile -t COMPREPLY < <(compgen -u -- "$2")
        ;;
    command\ *)
        if declare -F _command_offset >/dev/null; then
            _command_offset "${starts[${answer[0]#* }]}"
        elif ((${answer[0]#* } == ${#words[@]} - 1)) && [[ $2 != */* ]]; then
            mapfile -t COMPREPLY < <(compgen -c -- "$2")
        else
            compopt -o default
        fi
        ;;
    esac
}

complete -F _jobpulse jobpulse

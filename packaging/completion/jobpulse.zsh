#compdef jobpulse
# Completion of jobpulse in zsh. The program itself says what may come next.

_jobpulse() {
    local -a answer whole open
    local reply

    answer=("${(@f)$(${(Q)words[1]/#\~\//$HOME/} --complete \
        "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
    case $answer[1] in
    words)
        for reply in "${(@)answer[2,-1]}"; do
            reply=${${${reply//:/\\:}/%$'\t'/}/$'\t'/:}
            if [[ ${reply%%:*} == *= ]]; then
                open+=("$reply")
            else
                whole+=("$reply")
            fi
        done
        _describe jobpulse whole -- open -S ''
        ;;
    files | users)
        compset -P 1 '--[^=]#='
        _$answer[1]
        ;;
    command\ *)
        shift ${answer[1]#* } words
        ((CURRENT -= ${answer[1]#* }))
        _normal
        ;;
    esac
}

if [[ $funcstack[1] == _jobpulse ]]; then
    _jobpulse "$@"
else
    compdef _jobpulse jobpulse
fi

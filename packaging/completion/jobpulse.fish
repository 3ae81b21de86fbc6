# Completion of jobpulse in fish. The program itself says what may come next.

function __jobpulse_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    type -q -- $program; or return
    set -l answer ($program --complete $words[2..] "$word" 2>/dev/null)
    set -l option (string match -r -- '^--[^=]*=' "$word")
    set -l value (string replace -r -- '^--[^=]*=' '' "$word")

    switch "$answer[1]"
        case words
            string join \n -- $answer[2..]
        case files
            string join \n -- "$option"(__fish_complete_path "$value")
        case users
            string join \n -- "$option"(__fish_complete_users)
        case 'command *'
            set -l first (math (string split ' ' $answer[1])[2] + 1)
            complete -C (string join ' ' -- (string escape -- $words[$first..]) "$word")
    end
end

complete -c jobpulse -f -a '(__jobpulse_complete)'

# shellcheck shell=bash disable=SC2154,SC2016
# Runs a script or a command of the operator's, inside a job. Given: text, and exports, the lines that set its variables.
trap 'rm -f "$work"/user-{script,env}' EXIT
printf '%s' "$text" > "$work/user-script" && printf '%s\n' "$exports" > "$work/user-env" && cd "$HOME" || exit
# /run may be mounted noexec, so the interpreter is called by name.
interpreter=(bash -e)
[[ $text != '#!'* ]] || read -r -a interpreter <<< "${text#'#!'}"
# The variables are set in a new shell, where none of ours is in their way.
bash -c 'source "$0" && exec "$@"' "$work/user-env" "${interpreter[@]}" "$work/user-script" < /dev/null

# shellcheck shell=bash disable=SC2154
# An application may call `sealos`, to reach other hosts. The program that it finds leaves each call in a folder, where
# muster takes it and answers. Given: calls, which is that folder.

call_muster() {
  local call
  call=$(mktemp -d "$calls/call.XXXXXX") || exit
  printf '%s\0' "$PWD" "$@" > "$call/draft" && mv "$call/draft" "$call/request" || exit
  until [ -e "$call/status" ]; do
    if (($(date +%s) - $(stat -c %Y "$calls/listening" || echo 0) > 60)); then
      echo 'sealos: muster, which answers in its place, is no longer connected.' >&2
      exit 1
    fi
    sleep 0.1
  done
  cat "$call/stdout"
  cat "$call/stderr" >&2
  exit "$(< "$call/status")"
}

open_calls() {
  rm -rf "$calls" && mkdir -p "$calls/bin" && chmod 700 "$calls" && touch "$calls/listening" || return
  printf '#!%s\ncalls=%q\n%s\ncall_muster "$@"\n' "$BASH" "$calls" "$(declare -f call_muster)" > "$calls/bin/sealos" &&
    chmod +x "$calls/bin/sealos"
}

has_request() { requests=("$calls"/call.*/reques[t]) && ((${#requests[@]})); }

# Waits a moment for a call. Prints its name, the caller's folder and its arguments, each ended by a NUL.
take_call() {
  touch "$calls/listening" && within 1 has_request || return 0
  local folder=${requests[0]%/*}
  printf '%s\0' "${folder##*/}" && cat "$folder/request" && rm "$folder/request"
}

# Prints the name that the file or folder has in the tar, and the tar's size. Given also: call, folder, source.
pack_source() {
  cd "$folder" && source=$(realpath -e -- "$source") || return
  tar --create --file "$calls/$call/tar" --directory "${source%/*}/" "./${source##*/}" &&
    printf '%s\0' "${source##*/}" "$(stat -c %s "$calls/$call/tar")"
}

# Given also: call, code, stdout, stderr.
answer_call() {
  cd "$calls/$call" && rm -f tar && printf '%s' "$stdout" > stdout && printf '%s' "$stderr" > stderr && put "$PWD/status" "$code"
}

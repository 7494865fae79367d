# shellcheck shell=bash disable=SC2154
# Passes files from one host to another, with no login between them. Both ends are given: folder, paths, address, port
# and key, which serves for this one transfer.
# By itself openssl moves 4 KB at a time, which makes a socket cost five times the CPU time.
cipher=(stdbuf -i256K -o256K openssl enc -aes-256-ctr -md sha256 -bufsize 262144 -pass env:key)
export key
has openssl || fail 'It has no openssl.'

# Sends the files, one after another, to whoever connects, until our input ends.
lend() {
  local listener
  has systemd-socket-activate || fail 'It has no systemd-socket-activate.'
  cd "$folder" && list=$(mktemp /run/muster.XXXXXX) || exit
  trap 'rm -f "$list"' EXIT
  printf './%s\0' "${paths[@]}" > "$list"
  [[ $address != *:* ]] || address=[$address]
  # timeout also hands the signal on to what the listener has started.
  # shellcheck disable=SC2016
  timeout 3600 systemd-socket-activate --listen "$address:$port" --accept --inetd --setenv key --setenv PATH \
    "$BASH" -c 'xargs -0 cat < "$0" | "$@"' "$list" "${cipher[@]}" &> /dev/null &
  listener=$!
  read -r
  kill "$listener" 2> /dev/null
  wait
}

is_lending() { timeout "$seconds" "$BASH" -c ': < "$0"' "/dev/tcp/$address/$port" 2> /dev/null; }

# Ends the process $1 once nothing has come for ten seconds.
end_if_stalled() {
  local before now=
  while before=$now now=$(du --summarize --bytes .) && [ "$now" != "$before" ]; do sleep 10; done
  kill "$1"
}

# Prints the files that it has put in place. The other host supplies only bytes, and each file's sum is checked before
# it gets its name. Given also: the files' sizes, modes and sums, and the seconds to wait for a connection.
borrow() {
  local index watchdog mode path
  local -A with_mode=() mode_of=()
  within "$seconds" is_lending || fail "It cannot connect to port $port of $address."
  draft=$folder/.muster-relay
  trap 'rm -rf "$draft"' EXIT
  rm -rf "$draft" && mkdir -p "$folder" && mkdir -m 700 "$draft" && cd "$draft" || exit
  printf './%s\0' "${paths[@]}" | xargs -0 dirname -z | xargs -0 mkdir -p || exit

  exec 3< <(exec "${cipher[@]}" -d < "/dev/tcp/$address/$port" 2> /dev/null)
  end_if_stalled $! &> /dev/null 3<&- &
  watchdog=$!
  for index in "${!paths[@]}"; do
    dd bs=64K iflag=fullblock,count_bytes count="${sizes[index]}" status=none <&3 > "./${paths[index]}" || break
    mode_of[./${paths[index]}]=${modes[index]}
  done
  exec 3<&-
  kill "$watchdog" 2> /dev/null

  while IFS= read -r path; do
    with_mode[${mode_of[$path]}]+=$path$'\n'
  done < <(for index in "${!paths[@]}"; do printf '%s  ./%s\n' "${sums[index]}" "${paths[index]}"; done |
    sha256sum --check 2> /dev/null | sed -n 's/: OK$//p')
  for mode in "${!with_mode[@]}"; do
    printf %s "${with_mode[$mode]}" | xargs -d '\n' chmod "$mode" &&
      printf %s "${with_mode[$mode]}" | xargs -d '\n' cp --link --parents --remove-destination --target-directory "$folder" &&
      printf %s "${with_mode[$mode]}"
  done
}

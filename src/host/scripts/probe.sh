# shellcheck shell=bash disable=SC2154,SC2016
# Prints each address at which a machine answers. A refused connection is an answer too. Given: addresses, seconds.
for address in $addresses; do
  {
    if said=$(timeout "$seconds" bash -c ': < "/dev/tcp/$0/10250"' "$address" 2>&1) || [[ $said == *refused* ]]; then
      echo "$address"
    fi
  } &
done
wait

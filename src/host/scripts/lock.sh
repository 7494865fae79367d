# shellcheck shell=bash disable=SC2154
# The lock for work that cannot use the API's Lease. Prints the holder if that is another run. Given: holder, folder,
# action.
exec 9< /run
flock --wait 10 9 || fail 'Could not read the lock.'
current=$(lock_holder)
if [ -n "$current" ] && [[ $current != *"\"folder\":\"$folder\""* ]]; then
  echo "$current"
elif [ "$action" = take ]; then
  put "$LOCK" "$holder"
else
  rm -f "$LOCK"
fi

# shellcheck shell=bash disable=SC2154
# The lock for work that has no API, and so no Lease. Prints its holder if that is another. Given: holder, folder, action.
exec 9< /run
flock --wait 10 9 || fail 'Could not look at the lock.'
current=$(lock_holder)
if [ -n "$current" ] && [[ $current != *"\"folder\":\"$folder\""* ]]; then
  echo "$current"
elif [ "$action" = take ]; then
  put "$LOCK" "$holder"
else
  rm -f "$LOCK"
fi

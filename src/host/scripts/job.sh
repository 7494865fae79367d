# shellcheck shell=bash disable=SC2154,SC2016
# Runs a script as a systemd unit. It outlives our connection, has a deadline of its own, and never runs beside
# another job. The script finds a private folder in $work. Given: script, seconds.
# The lock keeps two steps from both finding that no job runs.
exec 8> /run/muster-job.lock
flock --timeout "$seconds" 8 && within "$seconds" job_has_ended || fail 'An earlier command is still running.'
work=$(mktemp -d /run/muster.XXXXXX) || exit
trap 'rm -rf "$work"' EXIT
{
  printf 'work=%q\nexport PATH=%q HOME=%q LC_ALL=C\n' "$work" "$PATH" "$HOME"
  printf 'exec > "$work/log" 2>&1\nrm "$work/script"\n(\n%s\n)\n' "$script"
  printf 'echo $? > "$work/status"\nrm -f "$work"/*.yaml\n'
} > "$work/script"

systemd-run --quiet --collect --unit "$JOB_UNIT" --service-type oneshot --property "TimeoutStartSec=$seconds" \
  --property TimeoutStopSec=5 "$BASH" "$work/script" 2> "$work/launch"

[ -e "$work/log" ] || fail "systemd did not start the job: $(< "$work/launch")"
cat "$work/log"
[ -s "$work/status" ] || fail "It was stopped before it finished. Its time limit is $seconds s."
exit "$(< "$work/status")"

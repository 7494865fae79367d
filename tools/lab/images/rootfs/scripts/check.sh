source "$(dirname "$0")/common.sh"

[ "$(id -u)" = 0 ] || fail 'hooks must run as root'
[ -f ../etc/config.toml ] || fail 'the templates are not rendered'
# Like the check of sealos's images, this one fails on a host that has joined.
if (: < /dev/tcp/127.0.0.1/10250) 2> /dev/null; then fail 'port 10250 is in use'; fi
# And like theirs, it edits a file that init installs.
echo '# checked' >> ../etc/config.toml

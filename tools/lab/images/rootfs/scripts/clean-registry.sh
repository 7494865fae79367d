source "$(dirname "$0")/common.sh"

remove_unit registry
rm -rf "$1" "$2" /usr/bin/registry

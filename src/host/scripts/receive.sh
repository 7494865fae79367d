# shellcheck shell=bash disable=SC2154
# Receives a tar of one file or folder, and moves it to the destination only when complete. Given: name, destination.
parent=$(dirname -- "$destination")
mkdir -p -- "$parent" && draft=$(mktemp -d -- "$parent/.muster.XXXXXX") || exit
trap 'rm -rf -- "$draft"' EXIT
tar --extract --no-same-owner --directory "$draft" || exit
if [ -d "$draft/$name" ]; then
  mkdir -p -- "$destination" && cp -a -- "$draft/$name/." "$destination/"
else
  [[ $destination != */ ]] || mkdir -p -- "$destination"
  mv -f -- "$draft/$name" "$destination"
fi

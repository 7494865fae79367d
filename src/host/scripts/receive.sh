# shellcheck shell=bash disable=SC2154
# Takes a tar of one file or folder, and puts that at the destination only once all of it has come. Given: name, destination.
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

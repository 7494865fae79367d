# shellcheck shell=bash disable=SC2154
# Gives containerd the OCI archives in $UPLOADS. Needs undo.sh. Given: names of the images, and their marks, under which
# they were uploaded.
socket=$(cri_socket)
in_kubernetes() { ctr --address "${socket#unix://}" --namespace k8s.io "$@"; }

imported=$(head -n 1 "$MARKS/images" 2> /dev/null)
for index in "${!names[@]}"; do
  name=${names[index]} archive=$UPLOADS/${marks[index]}
  # A runtime that is not ours outlives the removal, and must not keep our images for ever.
  [ -e "$MARKS/containerd" ] || [ -n "$(in_kubernetes images list --quiet "name==\"$name\"")" ] ||
    on_undo images "$(cksum <<< "$name")" "$(printf 'ctr --address %q --namespace k8s.io images remove %q || true' "${socket#unix://}" "$name")" || exit
  in_kubernetes images import "$archive" > /dev/null || exit
  # There is no registry to pull it from again, so the kubelet must never collect it.
  in_kubernetes images label "$name" io.cri-containerd.pinned=pinned > /dev/null || exit
  imported+=" ${marks[index]}"
  mark images "${imported# }" && rm -f "$archive" || exit
done

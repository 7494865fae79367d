# shellcheck shell=bash disable=SC2154
# Replaces containerd's hosts.toml files, which it reads at each pull. Needs undo.sh. Given: paths, texts, summary.

configure_registries() {
  local index entry
  rm -f "$MARKS/registries"
  for index in "${!paths[@]}"; do write_file registries "$CERTS/${paths[index]}" "${texts[index]}" || return; done
  # The files that stay are never missing in between, so no pull goes past its mirror.
  for entry in "$UNDO"/[0-9]*.registries.*; do
    [[ " ${paths[*]//$UNSAFE/%} " == *" ${entry#*.registries."${CERTS//\//%}"%} "* ]] || { bash "$entry" && rm "$entry"; } || return
  done
  ((${#paths[@]} > 0)) || return 0
  mark registries "$summary" "${paths[@]/#/$CERTS/}" || return
  containerd_reads_certs_folder || echo unused
}

# shellcheck shell=bash disable=SC2154
# Runs Helm on a master, as a job. Given: version, and for `run_helm`: arguments, chart (in base64) and values.
readonly HELM=$HELM_FOLDER/helm-v$version

has_helm() { "$HELM" version > /dev/null 2>&1; }

# Moves the uploaded program into place, instead of any other version.
keep_helm() {
  rm -rf "$HELM_FOLDER" && mkdir "$HELM_FOLDER" && chmod 755 "$UPLOADS/helm" && mv "$UPLOADS/helm" "$HELM" || return
  rmdir "$UPLOADS" 2> /dev/null
  "$HELM" version > /dev/null
}

# Helm's standard output has the chart's notes, which may quote its values.
run_helm() {
  local status=0
  mkdir "$work/helm" && cd "$work/helm" || return
  printf %s "$chart" | base64 -d > chart.tgz && printf %s "$values" > values.yaml &&
    HOME=$PWD KUBECONFIG=/etc/kubernetes/admin.conf "$HELM" "${arguments[@]}" > /dev/null || status=$?
  rm -rf "$work/helm"
  return "$status"
}

# shellcheck shell=bash disable=SC2154
# Gets container images as the kubelet would. On a host that a rootfs image has set up, the runtime holds them under the
# name of the cluster's registry, and the image shim finds them by their public names only while that registry answers.
# Needs control-plane.sh and runtime.sh.

image_endpoint() {
  read_kubelet_flags
  echo "${kubelet_flags[image-service-endpoint]:-$(sed -nE 's/^imageServiceEndpoint: *"?([^" ]+).*/\1/p' "$KUBELET_CONFIG" 2> /dev/null)}"
}

# Those of the control plane and of the balancer.
list_static_images() {
  local name
  for name in "${PARTS[@]}" muster-balancer kube-sealos-lvscare; do image_of "$name"; done
}

# Given: kubeadm (the program), config.
list_kubeadm_images() { with_config "$kubeadm" config images list; }

# Prints `unchecked`, or the first image that cannot be had and why. Given: images.
pull_images() {
  local endpoint image error crictl=(crictl --timeout 30s)
  endpoint=$(image_endpoint)
  # Without a runtime nothing runs that a restart could cost.
  [ -n "$(cri_socket)" ] || return 0
  has crictl || { [ -z "$endpoint" ] || echo unchecked; return; }
  if [ -n "$endpoint" ]; then
    crictl+=(--image-endpoint "$endpoint")
    within 5 is_listening "${endpoint#unix://}" || { echo "missing ${images[0]} Nothing listens at $endpoint."; return; }
  fi
  for image in "${images[@]}"; do
    "${crictl[@]}" inspecti "$image" &> /dev/null || error=$("${crictl[@]}" pull "$image" 2>&1) ||
      { echo "missing $image ${error##*$'\n'}"; return; }
  done
}

# For a host that has our containerd, and may have no crictl. Given: images.
pull_with_ctr() {
  local image
  # With another folder in the operator's settings, ctr would go past their mirrors.
  containerd_reads_certs_folder || return 0
  for image in "${images[@]}"; do
    timeout 300 ctr --namespace k8s.io images pull --hosts-dir "$CERTS" "$image" > /dev/null || echo "$image is left to the kubelet."
  done
}

# Until 1.30 kubeadm has crictl ask the runtime itself for each image. This has crictl ask the kubelet's image service.
lead_crictl_to_shim() {
  local endpoint
  endpoint=$(image_endpoint)
  [ -n "$endpoint" ] && has crictl || return 0
  # /run may forbid programs.
  put "$IMAGES/bin/crictl" "#!$BASH
$(declare -p endpoint)
arguments=(\"\$@\")
for index in \"\${!arguments[@]}\"; do [ \"\${arguments[index]}\" != -i ] || arguments[index + 1]=\$endpoint; done
exec $(printf %q "$(command -v crictl)") \"\${arguments[@]}\"
" && chmod 700 "$IMAGES/bin/crictl" && PATH=$IMAGES/bin:$PATH
}

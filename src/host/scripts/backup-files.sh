# shellcheck shell=bash
# Prints `base64 path` for each file that a restore needs and kubeadm cannot make again.
files=(/etc/kubernetes/pki/{ca,front-proxy-ca,etcd/ca}.{crt,key} /etc/kubernetes/pki/sa.{key,pub})
mapfile -t -O "${#files[@]}" files < <(
  sed -nE 's/.*--(encryption-provider-config|audit-policy-file)=//p' /etc/kubernetes/manifests/kube-apiserver.yaml
)
api_root=/proc/$(pid_of kube-apiserver | head -1)/root
for file in "${files[@]}"; do
  # The API server names a file by its path inside its pod.
  if [ -e "$file" ]; then source=$file; else source=$api_root$file; fi
  content=$(base64 -w0 "$source") || fail "$file cannot be read."
  echo "$content $file"
done

# shellcheck shell=bash disable=SC2154
# Prints logs and the state of a host, and changes nothing. Needs control-plane.sh and parts.sh.

# read_log NAME LINES. A pod's log starts in its previous container, where the cause of a restart is.
read_log() {
  local logs journal=(journalctl --no-pager --quiet --output "${3:-short-iso}" --lines "$2")
  case $1 in
    kubelet) "${journal[@]}" --unit kubelet ;;
    runtime) "${journal[@]}" --unit containerd --unit crio --unit cri-docker ;;
    *)
      mapfile -t logs < <(if [ "$1" = balancer ]; then logs_of haproxy muster-balancer; else logs_of "$1"; fi | tail -n 2)
      cat /dev/null "${logs[@]}" | tail -n "$2" | cut -d' ' -f"$([ "${3-}" = cat ] || echo 1,)4-"
      ;;
  esac
}

describe_system() {
  local command
  for command in 'uname -a' 'cat /etc/os-release' uptime 'kubeadm version -o short' 'kubelet --version' 'containerd --version' \
    'free -m' 'df -h -x tmpfs -x overlay' 'ip address' 'ip route' 'cat /etc/hosts' 'systemctl --failed --no-pager' \
    'journalctl --dmesg --priority warning --lines 100 --no-pager --quiet'; do
    echo "\$ $command"
    # shellcheck disable=SC2086
    timeout 5 $command 2>&1
    echo
  done
}

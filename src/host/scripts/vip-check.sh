# shellcheck shell=bash disable=SC2154
# keepalived runs this each second, and a master may hold the VIP only while it passes. Given: server, the VIP with the
# API's port, and node, this master's name.
readonly MEMBERSHIP=/run/muster-vip/membership

# ask PATH [CURL_OPTION…]. It logs in, because anonymous requests may be turned off.
ask() {
  curl --disable --silent --show-error --globoff --noproxy '*' --max-time 3 --output /dev/null --cacert "$PKI/ca.crt" \
    --cert "$PKI/apiserver-kubelet-client.crt" --key "$PKI/apiserver-kubelet-client.key" "${@:2}" "https://$server$1"
}

# Masters that were forced out may boot again and form a quorum of their own. So after a start, whoever holds the VIP is
# asked whether this Node is still in the cluster. A no stands until that answer changes.
is_member() {
  [ ! -e "$MEMBERSHIP.yes" ] || return 0
  case $(ask "/api/v1/nodes/$node" --connect-timeout 1 --write-out '%{http_code}' 2> /dev/null) in
    200) rm -f "$MEMBERSHIP.no" ;;
    404) : > "$MEMBERSHIP.no" ;;
  esac
  [ ! -e "$MEMBERSHIP.no" ] && : > "$MEMBERSHIP.yes"
}

# Asks this master's own API server under the VIP's name, so a certificate that lacks the VIP fails too.
check_master() { : > "$VIP_CHECKED" && ask /readyz --fail --connect-to "::127.0.0.1:" && is_member; }

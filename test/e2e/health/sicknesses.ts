import type { Lab } from '../../../tools/lab/lab.js';

const MANIFESTS = '/etc/kubernetes/manifests';
const KUBELET_CONFIG = '/var/lib/kubelet/config.yaml';
const ETCD_PKI = '/etc/kubernetes/pki/etcd';
const ETCD_LOGIN = `--cacert ${ETCD_PKI}/ca.crt --cert ${ETCD_PKI}/healthcheck-client.crt --key ${ETCD_PKI}/healthcheck-client.key`;
const ETCDCTL = `/opt/lab/etcdctl ${ETCD_LOGIN}`;

export interface Sickness {
  what: string;
  /** The hosts that `inflict` and `undo` run on. The finding is about the first, unless it is the whole cluster's. */
  on: number[];
  inflict: string;
  code: string;
  says: RegExp;
  /** The start of the advised command that cures it. */
  cure?: string;
  /** Where the cure is not muster's. */
  undo?: string;
}

const saved = (path: string, edit: string) => ({
  inflict: `cp -p ${path} /root/saved && ${edit}`,
  undo: `cp -p /root/saved ${path}`,
});
const andThen = ({ inflict, undo }, command: string) => ({
  inflict: `${inflict}; ${command}`,
  undo: `${undo}; ${command}`,
});
const withoutEndpoint = `grep -v apiserver.cluster.local /etc/hosts > /root/hosts; cat /root/hosts > /etc/hosts`;
const badFlag = (part: string) =>
  saved(`${MANIFESTS}/${part}.yaml`, `sed -i 's/^    - ${part}$/&\\n    - --no-such-flag/' ${MANIFESTS}/${part}.yaml`);
const inKubeSystem = 'kubectl -n kube-system';

/** On masters 11, 12 and 13, and workers 21 and 22. docs/recovery.md has the same table. */
export const sicknesses: Sickness[] = [
  {
    what: 'a stopped kubelet',
    on: [21],
    inflict: 'systemctl stop kubelet',
    ...{ code: 'kubelet-down', says: /kubelet is stopped/, cure: 'apply' },
  },
  {
    what: 'a kubelet that would not start at boot',
    on: [12],
    inflict: 'systemctl disable kubelet',
    ...{ code: 'kubelet-down', says: /is disabled/, cure: 'apply' },
  },
  {
    what: 'a stopped runtime',
    on: [22],
    inflict: 'systemctl stop containerd',
    ...{ code: 'runtime-down', says: /containerd is stopped/, cure: 'apply' },
  },
  {
    what: 'a runtime with a broken configuration',
    on: [21],
    ...andThen(
      saved('/etc/containerd/config.toml', 'echo [ >> /etc/containerd/config.toml'),
      'systemctl restart containerd || true',
    ),
    ...{ code: 'runtime-down', says: /keeps exiting[^]*toml/i },
  },
  {
    what: "a worker without the API's name",
    on: [21],
    inflict: withoutEndpoint,
    ...{ code: 'endpoint-lost', says: /etc\/hosts/, cure: 'apply' },
  },
  {
    what: "a master without the API's name",
    on: [13],
    inflict: withoutEndpoint,
    ...{ code: 'endpoint-lost', says: /etc\/hosts/, cure: 'apply' },
  },
  {
    what: 'a deleted balancer',
    on: [22],
    inflict: `rm ${MANIFESTS}/muster-balancer.yaml`,
    ...{ code: 'endpoint-lost', says: /balancer/, cure: 'apply' },
  },
  {
    what: 'a balancer that has lost a master',
    on: [21],
    inflict: 'sed -i /master-2/d /etc/kubernetes/muster-balancer/haproxy.cfg',
    ...{ code: 'endpoint-lost', says: /balancer/, cure: 'apply' },
  },
  {
    what: 'a new hostname, on a host that 0.1.0 joined',
    on: [21],
    inflict: `sed -i 's/--hostname-override=[^ "]* *//' /var/lib/kubelet/kubeadm-flags.env; hostname other; systemctl restart kubelet`,
    ...{ code: 'hostname-changed', says: /calls itself other/, cure: 'apply' },
  },
  {
    what: "a deleted scheduler's manifest",
    on: [12],
    inflict: `rm ${MANIFESTS}/kube-scheduler.yaml`,
    ...{ code: 'not-serving', says: /manifest of kube-scheduler/, cure: 'apply' },
  },
  {
    what: 'every controller manager crashing',
    on: [11, 12, 13],
    ...andThen(badFlag('kube-controller-manager'), 'true'),
    ...{ code: 'not-serving', says: /kube-controller-manager[^]*unknown flag: --no-such-flag/ },
  },
  {
    what: 'an API server that crashes',
    on: [13],
    ...andThen(badFlag('kube-apiserver'), 'true'),
    ...{ code: 'not-serving', says: /kube-apiserver[^]*unknown flag: --no-such-flag/ },
  },
  {
    what: 'a frozen etcd',
    on: [12],
    inflict: 'kill -STOP $(pgrep -x etcd)',
    undo: 'kill -CONT $(pgrep -x etcd) || true',
    ...{ code: 'not-serving', says: /etcd fails its health check/ },
  },
  {
    what: "a member's corrupt data",
    on: [13],
    inflict:
      'kill -STOP $(pgrep -x etcd); for f in /var/lib/etcd/member/{snap/db,wal/*.wal}; do head -c 65536 /dev/urandom > $f; done; kill -KILL $(pgrep -x etcd)',
    ...{ code: 'not-serving', says: /etcd is not running[^]*Its log says/, cure: 'node rebuild' },
  },
  {
    what: "etcd's alarm CORRUPT",
    on: [13],
    inflict: `id=$(${ETCDCTL} endpoint status -w fields | awk '/MemberID/ { print $3 }')
      curl -sSf ${ETCD_LOGIN} https://127.0.0.1:2379/v3/maintenance/alarm -d '{"action":"ACTIVATE","alarm":"CORRUPT","memberID":"'$id'"}'`,
    undo: `${ETCDCTL} alarm disarm`,
    ...{ code: 'etcd-corrupt', says: /data on h13 differs/ },
  },
  {
    what: 'a kubelet with a broken configuration',
    on: [21],
    inflict: `echo 'maxPods: many' >> ${KUBELET_CONFIG}; systemctl restart kubelet`,
    ...{ code: 'kubelet-down', says: /keeps exiting[^]*maxPods/, cure: 'node rebuild' },
  },
  {
    what: "a kubelet's lost certificate",
    on: [22],
    inflict: 'rm /var/lib/kubelet/pki/kubelet-client-*',
    ...{ code: 'files-missing', says: /kubelet-client-current.pem/, cure: 'node rebuild' },
  },
  {
    what: 'a frozen kubelet',
    on: [22],
    inflict: 'kill -STOP $(pgrep -x kubelet)',
    ...{ code: 'kubelet-silent', says: /has not reached the API/, cure: 'exec' },
  },
  {
    what: 'a read-only disk',
    on: [21],
    inflict: 'mount --bind -o ro /var/lib/kubelet /var/lib/kubelet',
    undo: 'umount --lazy /var/lib/kubelet; systemctl restart kubelet',
    ...{ code: 'disk-read-only', says: /\/var\/lib\/kubelet is read-only/ },
  },
  {
    what: 'a full disk',
    on: [22],
    inflict: `mkdir /run/small; mount -t tmpfs -o size=2m small /run/small; cp -a /var/lib/kubelet/{pki,config.yaml} /run/small
      cat /dev/zero > /run/small/filler; mount --move /run/small /var/lib/kubelet || mount --bind /run/small /var/lib/kubelet`,
    undo: 'umount --lazy /var/lib/kubelet; systemctl restart kubelet',
    ...{ code: 'disk-full', says: /is 100% full/ },
  },
  {
    what: 'memory pressure',
    on: [21],
    ...andThen(
      saved(
        KUBELET_CONFIG,
        `printf 'evictionSoft: {memory.available: 99.9%%}\\nevictionSoftGracePeriod: {memory.available: 1h}\\n' >> ${KUBELET_CONFIG}`,
      ),
      'systemctl restart kubelet',
    ),
    ...{ code: 'node-pressure', says: /MemoryPressure/ },
  },
  {
    what: 'a host without its pod network',
    on: [22],
    inflict: 'mv /etc/lab-cni /root/cni; systemctl restart containerd kubelet',
    undo: 'mkdir -p /etc/lab-cni; mv /root/cni/* /etc/lab-cni; systemctl restart containerd kubelet',
    ...{ code: 'no-pod-network', says: /No pod network/ },
  },
  {
    what: 'a CoreDNS that cannot start',
    on: [11],
    inflict: `${inKubeSystem} get cm coredns -o jsonpath={.data.Corefile} > /root/saved
      ${inKubeSystem} patch cm coredns -p '{"data":{"Corefile":".:53 { nonsense }"}}'; ${inKubeSystem} delete pods -l k8s-app=kube-dns --force`,
    undo: `${inKubeSystem} create cm coredns --from-file Corefile=/root/saved --dry-run=client -o yaml | kubectl replace -f -
      ${inKubeSystem} delete pods -l k8s-app=kube-dns --force`,
    ...{ code: 'dns-down', says: /CoreDNS/ },
  },
  {
    what: 'every Node cordoned',
    on: [11],
    inflict: 'kubectl cordon -l kubernetes.io/os=linux',
    undo: 'kubectl uncordon -l kubernetes.io/os=linux',
    ...{ code: 'all-cordoned', says: /cordoned/ },
  },
  {
    what: 'an expired password',
    on: [21],
    inflict: 'chage -d 0 root',
    undo: 'chage -d -1 root',
    ...{ code: 'login-refused', says: /expired/ },
  },
];

/** Writes until etcd's file has that size or etcd refuses, and deletes the key again, which frees nothing by itself. */
export async function fillEtcd(lab: Lab, bytes = Infinity) {
  const size = async () => JSON.parse(await lab.etcdctl(11, 'endpoint', 'status', '-w', 'json'))[0].Status.dbSize;
  // etcd commits to its file every 100 ms.
  const write = `head -c 1000000 /dev/zero | tr '\\0' x | ${ETCDCTL} put filler && sleep 0.1`;
  while ((await size()) < bytes) if ((await lab.sh(11, write, { reject: false })).failed) break;
  await lab.etcdctl(11, 'del', 'filler');
}

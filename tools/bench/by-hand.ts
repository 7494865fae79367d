import { balancerValues } from '../../src/host/balancer/balancer.js';
import { bootKubeletConfig } from '../../src/host/balancer/boot-kubelet.js';
import { type Program, releaseFile } from '../../src/model/release.js';
import { haproxyImage, Lab } from '../lab/lab.js';

// The floors: the bare commands, with no checks, lock or record. Host 11 is the first master.

const ENDPOINT = 'apiserver.cluster.local';

export const sshOptions = (lab: Lab) => [
  ...['-F', '/dev/null', '-i', lab.keyPath, '-l', 'root'],
  ...['BatchMode=yes', 'StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null'].flatMap((each) => ['-o', each]),
];

export function ssh(lab: Lab, n: number, command: string) {
  const script = `export KUBECONFIG=/etc/kubernetes/admin.conf; ${command}`;
  return lab.run('ssh', [...sshOptions(lab), lab.address(n), script], { stdin: 'ignore' });
}

/** At the hosts' consoles, and with no balancers. */
export async function create(lab: Lab, masters: number[], workers: number[], podNetwork?: string): Promise<void> {
  const cluster = `kubernetesVersion: v${lab.kubernetes}\ncontrolPlaneEndpoint: ${ENDPOINT}:6443\nnetworking: {podSubnet: 100.64.0.0/16}`;
  const input = lab.clusterfileDocuments.replace(/^kind: ClusterConfiguration$/m, `$&\n${cluster}`);
  const init = `${prepare(lab.address(11))}; cat > /root/kubeadm.yaml; kubeadm init --config /root/kubeadm.yaml --upload-certs`;
  const [, key] = /--certificate-key (\w+)/.exec((await lab.sh(11, init, { input })).stdout);
  if (podNetwork) await lab.sh(11, 'kubectl apply --filename -', { inputFile: podNetwork });
  const join = `${prepare(lab.address(11))}; ${await joinCommand(lab)}`;

  const joinMasters = async () => {
    for (const n of masters.slice(1)) await joinMaster(lab, n, join, key);
  };
  await Promise.all([joinMasters(), ...workers.map((n) => lab.sh(n, join))]);
  await awaitReady(lab, [...masters, ...workers]);
}

/** The install guides' commands for a stock host, with no checksums and no way back. */
export async function install(lab: Lab, n: number): Promise<void> {
  const { url, registryUrl, versions } = lab.mirror;
  const from = (name: Program['name'], version: string) =>
    releaseFile({ name, version }, 'amd64').url.replace('https:/', url);
  const { kubernetes } = lab;
  const script = `set -e
apt-get -qq update && apt-get -qq -y --no-install-recommends install iptables
mkdir -p /opt/cni/bin /etc/containerd/certs.d/_default
curl -fsS ${from('containerd', versions.containerd)} | tar -xzC /usr/local
curl -fsS ${from('cni-plugins', versions.cniPlugins)} | tar -xzC /opt/cni/bin
cd /usr/local/bin
curl -fsS -o runc ${from('runc', versions.runc)} -O ${from('kubeadm', kubernetes)} -O ${from('kubelet', kubernetes)} -O ${from('kubectl', kubernetes)}
chmod +x *
echo '[host."${registryUrl}"]' > /etc/containerd/certs.d/_default/hosts.toml
cat > /etc/containerd/config.toml <<END
version = 3
imports = ["/etc/containerd/conf.d/*.toml"]
[plugins."io.containerd.cri.v1.images"]
registry.config_path = "/etc/containerd/certs.d"
pinned_images.sandbox = "$(kubeadm config images list --kubernetes-version ${kubernetes} | grep pause)"
END
unit() { printf '[Service]\\n%b\\nRestart=always\\nRestartSec=1\\n[Install]\\nWantedBy=multi-user.target\\n' "$2" > /etc/systemd/system/$1.service; }
unit containerd 'Type=notify\\nDelegate=yes\\nKillMode=process\\nExecStart=/usr/local/bin/containerd'
unit kubelet 'EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env\\nExecStart=/usr/local/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS'
systemctl -q enable --now containerd
sysctl -qw net.ipv4.ip_forward=1`;
  await lab.sh(n, script);
}

export async function joinWorker(lab: Lab, n: number): Promise<void> {
  await lab.sh(n, `${prepare(lab.address(11))}; ${await joinCommand(lab)}`);
  await awaitReady(lab, [n]);
}

/** Side by side, each behind the same haproxy pod as muster's, which a kubelet of its own starts first. */
export async function joinBehindBalancers(lab: Lab, masters: number[], workers: number[]): Promise<void> {
  const balancer = { kind: 'haproxy', image: haproxyImage, masters: masters.map((n) => lab.address(n)) } as const;
  const documents = { init: {}, cluster: {}, join: {}, kubelet: { cgroupDriver: 'cgroupfs' }, kubeProxy: {} };
  const { balancer_config, balancer_manifest } = balancerValues(balancer, { apiPort: 6443 }, '');
  const script = `${prepare('127.0.0.1')}
mkdir -p /etc/kubernetes/{muster-balancer,manifests}
cat > /etc/kubernetes/muster-balancer/haproxy.cfg <<'END'\n${balancer_config}END
cat > /etc/kubernetes/manifests/balancer.yaml <<'END'\n${balancer_manifest}END
cat > /run/boot.yaml <<'END'\n${bootKubeletConfig(documents, 'unix:///run/containerd/containerd.sock')}END
systemd-run --quiet --unit boot kubelet --config /run/boot.yaml
until (: < /dev/tcp/127.0.0.1/6443) 2> /dev/null; do sleep 0.1; done
systemctl stop boot
${await joinCommand(lab)}`;
  await Promise.all(workers.map((n) => lab.sh(n, script)));
  await awaitReady(lab, workers);
}

/** What kubeadm reset leaves to the operator. */
export const CLEAN_UP = `systemctl -q disable kubelet; rm -rf /etc/cni/net.d/* /etc/kubernetes/* /var/log/{pods,containers}/*
for tool in iptables ip6tables; do $tool-save | grep -v KUBE- | $tool-restore; done
hosts=$(grep -v ${ENDPOINT} /etc/hosts) && echo "$hosts" > /etc/hosts`;

export async function removeLiveWorker(lab: Lab, n: number, cleanUp = ''): Promise<void> {
  await ssh(lab, 11, `kubectl drain h${n} --ignore-daemonsets --delete-emptydir-data`);
  await ssh(lab, n, `kubeadm reset --force || exit; ${cleanUp}`);
  await ssh(lab, 11, `kubectl delete node h${n}`);
}

export async function removeDeadWorker(lab: Lab, n: number, pod: string): Promise<void> {
  await ssh(lab, 11, `kubectl delete pod ${pod} --force --grace-period 0 && kubectl delete node h${n}`);
}

export async function removeDeadMaster(lab: Lab, n: number): Promise<void> {
  const pki = '/etc/kubernetes/pki/etcd';
  const etcdctl = `/opt/lab/etcdctl --cacert ${pki}/ca.crt --cert ${pki}/peer.crt --key ${pki}/peer.key`;
  const id = `$(${etcdctl} member list | grep ', h${n},' | cut -d, -f1)`;
  await ssh(lab, 11, `${etcdctl} member remove ${id} && kubectl delete node h${n}`);
}

/** It leaves the workers' balancers alone, which the floor's workers do not have. */
export async function replaceDeadMaster(lab: Lab, dead: number, n: number): Promise<void> {
  await removeDeadMaster(lab, dead);
  const key = (await lab.sh(11, 'kubeadm init phase upload-certs --upload-certs --config /root/kubeadm.yaml')).stdout
    .split('\n')
    .at(-1);
  await joinMaster(lab, n, `${prepare(lab.address(11))}; ${await joinCommand(lab)}`, key);
  await awaitReady(lab, [n]);
}

async function joinMaster(lab: Lab, n: number, join: string, key: string): Promise<void> {
  const pointAtItself = `hosts=$(sed 's/^.* ${ENDPOINT}/${lab.address(n)} ${ENDPOINT}/' /etc/hosts) && echo "$hosts" > /etc/hosts`;
  await lab.sh(n, `${join} --control-plane --certificate-key ${key} && ${pointAtItself}`);
}

function prepare(endpointAddress: string): string {
  return `echo '${endpointAddress} ${ENDPOINT}' >> /etc/hosts; systemctl -q enable kubelet`;
}

async function joinCommand(lab: Lab): Promise<string> {
  return (await lab.sh(11, 'kubeadm token create --print-join-command')).stdout.trim();
}

/** By name, because `--all` overlooks a Node that has not registered yet. */
async function awaitReady(lab: Lab, hosts: number[]): Promise<void> {
  const nodes = hosts.map((n) => `node/h${n}`);
  for (const state of ['create', 'condition=Ready'])
    await lab.kubectl(11, 'wait', `--for=${state}`, '--timeout=180s', ...nodes);
}

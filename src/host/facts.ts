import { posix } from 'node:path';
import type { Balancer } from '../model/api-endpoint.js';
import type { EncryptionFacts } from '../model/encryption.js';
import type { HostFacts, JoinFacts } from '../model/host-facts.js';
import { parseHolder } from '../model/lock-holder.js';
import type { VipFacts } from '../model/vip.js';
import type { FolderKind, UsedFolder } from '../model/wipe.js';
import { groupBy } from '../util/group.js';
import { describeCertificate } from './certificates.js';
import { parseGroupKubelet, parsePlacedFile } from './files.js';
import { parseHealth } from './health.js';

type Lookup = (key: string) => string[];

const OCI_ARCHITECTURES: Readonly<Record<string, string>> = { x86_64: 'amd64', aarch64: 'arm64' };

/** Parses what `facts.sh` printed. It ran between `asked` and `answered`, by our clock. */
export function parseFacts(
  output: string,
  connection: { readonly localAddress?: string; readonly asked: number; readonly answered: number },
): HostFacts {
  const lines = groupBy(output.split('\n'), (line) => line.split(' ', 1)[0]);
  const all: Lookup = (key) => (lines.get(key) ?? []).map((line) => line.slice(key.length).trim()).filter(Boolean);

  const vip = parseVip(all);
  const own = [...all('routed-address'), ...all('address')].filter((each) => each !== vip?.address);
  const [lineage, progress] = all('join-marker')[0]?.split(' ') ?? [];
  const pairs = (key: string): [string, string][] =>
    all(key).flatMap((text) => {
      const at = text.lastIndexOf(' ');
      return at < 0 ? [] : [[text.slice(0, at), text.slice(at + 1)]];
    });
  const [address, port, version = ''] = all('api-server')[0]?.split(' ') ?? [];
  const theirTime = Number(all('now')[0]) * 1000;
  // The host's clock was read in whole seconds.
  const nearestOfOurs = Math.min(Math.max(theirTime, connection.asked - 1000), connection.answered);

  return {
    hostname: all('hostname')[0] ?? '',
    nodeName: all('node-name')[0],
    machineId: all('machine-id')[0] ?? '',
    architecture: architectureOf(all),
    addresses: [...new Set([...own.filter((each) => each === connection.localAddress), ...own])],
    links: pairs('link')
      .map(([device, cidr]) => ({ interface: device, cidr }))
      .filter(({ cidr }) => own.includes(cidr.replace(/\/.*/, ''))),
    vip,
    clockAheadMs: theirTime - nearestOfOurs,
    ca: all('ca')[0],
    caHistory: all('ca-history')[0]?.split(' '),
    caStage: all('ca-stage')[0],
    lacksCaKey: lines.has('lacks-ca-key') || undefined,
    kubernetesFiles: all('kubernetes-file'),
    hasEtcdData: lines.has('etcd-data'),
    folders: all('folder').flatMap(parseFolder),
    copiedFiles: all('copied'),
    apiServer: address === undefined ? undefined : { address, port: Number(port), version },
    joinMarker: lineage === undefined ? undefined : { lineage, finished: progress === 'finished' },
    balancer: parseBalancer(all),
    resolves: Object.fromEntries(pairs('resolves')),
    certificates: [
      ...pairs('certificate').map(([path, der]) => describeCertificate(path, Buffer.from(der, 'base64'))),
      ...pairs('kubeconfig').map(([path, pem]) => describeCertificate(path, Buffer.from(pem, 'base64'))),
    ],
    marks: Object.fromEntries(all('mark').map((text) => [text.split(' ', 1)[0] ?? '', text.replace(/^\S+ */, '')])),
    setup: {
      sysctls: Object.fromEntries(pairs('sysctl')),
      hasSwap: lines.has('has-swap'),
      hasNetworkManager: lines.has('network-manager'),
      firewalls: (['ufw', 'firewalld'] as const).filter((name) => all('firewall').includes(name)),
      bash: all('bash')[0] ?? '',
    },
    hasImageShim: lines.has('image-shim'),
    files: lines.has('file') ? all('file').map(parsePlacedFile) : undefined,
    unconfirmedRestarts: all('unconfirmed')[0]?.split(',').filter(Boolean),
    groupKubelet: parseGroupKubelet(all('group-kubelet')[0]),
    encryption: parseEncryption(all),
    health: parseHealth(all),
    lockedBy: parseHolder(all('lock')[0]),
    joinFacts: lines.has('cpus') ? { ...parseJoinFacts(all), hasImages: lines.has('images') } : undefined,
  };
}

/** systemd starts the kubelet in `/`, so that is what a relative path starts from. */
function parseFolder(text: string): UsedFolder[] {
  const [, kind, path] = /^(\S+) (.+)$/.exec(text) ?? [];
  return path === undefined ? [] : [{ kind: kind as FolderKind, path: posix.resolve('/', path) }];
}

function parseBalancer(all: Lookup): Balancer | undefined {
  const [vip, ...lvscare] = all('lvscare')[0]?.split(' ') ?? [];
  const haproxy = all('balancer')[0]?.split(' ');
  const [image, ...masters] = haproxy ?? lvscare;
  if (image === undefined) return undefined;
  return haproxy || vip === undefined ? { kind: 'haproxy', image, masters } : { kind: 'lvscare', image, masters, vip };
}

function parseEncryption(all: Lookup): EncryptionFacts | undefined {
  const [flag] = all('encryption-flag').slice(-1);
  const [mode, keyName] = all('encryption')[0]?.split(' ') ?? [];
  const config = keyName === undefined ? undefined : { keyName, writes: mode === 'writes' };
  return (flag ?? config) ? { flag, config } : undefined;
}

function parseVip(all: Lookup): VipFacts | undefined {
  const [state, address, device] = all('vip')[0]?.split(' ') ?? [];
  if (address === undefined) return undefined;
  const holds = [...all('routed-address'), ...all('address')].includes(address);
  return { address, ...(device && { interface: device }), isRunning: state === 'active', holds };
}

function architectureOf(all: Lookup): string {
  const [machine = ''] = all('architecture');
  return OCI_ARCHITECTURES[machine] ?? machine;
}

function parseJoinFacts(all: Lookup): JoinFacts {
  return {
    kubeadm: all('kubeadm')[0],
    kubelet: all('kubelet')[0],
    criSocket: all('cri-socket')[0],
    commands: all('command'),
    listeningPorts: all('port').map((hex) => Number.parseInt(hex, 16)),
    swapOn: all('swap').length > 0,
    architecture: architectureOf(all),
    capacity: { cpu: Number(all('cpus')[0]) * 1000, memory: Number(all('memory-kib')[0]) * 1024 },
  };
}

import { get as httpGet } from 'node:http';
import type { Duplex } from 'node:stream';
import { connect, createSecureContext } from 'node:tls';
import { parse } from 'yaml';
import type { Mount, Part, PartStatus } from '../model/rollout.js';
import type { Shell } from '../model/shell.js';

interface Probe {
  readonly host: string;
  readonly port: number;
  readonly path: string;
  readonly isSecure: boolean;
}

interface PodProbe {
  readonly httpGet?: { host?: string; port: number | string; path?: string; scheme?: string };
}

interface Manifest {
  readonly spec?: {
    readonly containers?: readonly {
      readonly readinessProbe?: PodProbe;
      readonly livenessProbe?: PodProbe;
      readonly ports?: readonly { name?: string; containerPort: number }[];
      readonly volumeMounts?: readonly { name: string; mountPath: string }[];
    }[];
    readonly volumes?: readonly { name: string; hostPath?: { path: string } }[];
  };
}

interface KubeletConfig {
  readonly healthzBindAddress?: string;
  readonly healthzPort?: number;
}

const PROBE_MS = 5000;

/** With no CAs, since loading the system's takes longer than all the probes. */
const UNVERIFIED = createSecureContext({ ca: [] });

/** Parses what `list_parts` printed, and runs the health check that each running part's own file defines. */
export function probeParts(listing: string, shell: Shell): Promise<PartStatus[]> {
  const probePart = async (line: string): Promise<PartStatus> => {
    const [part, pid, restarts, encoded = ''] = line.split(' ') as [Part, string, string, string?];
    const file = parseFile(Buffer.from(encoded, 'base64').toString());
    const probe = part === 'kubelet' ? findKubeletProbe(file) : findPodProbe(file);
    const process = pid === '0' ? undefined : pid;
    const serving = process !== undefined && (!probe || (await passes(probe, shell)));
    return { part, serving, process, restarts: Number(restarts), mounts: listMounts(file) };
  };
  return Promise.all(listing.split('\n').filter(Boolean).map(probePart));
}

/** A file that is damaged must not keep us from replacing it. */
function parseFile(text: string): Manifest & KubeletConfig {
  try {
    return (parse(text, { logLevel: 'error' }) as Manifest | null) ?? {};
  } catch {
    return {};
  }
}

function findKubeletProbe({ healthzBindAddress = '127.0.0.1', healthzPort = 10248 }: KubeletConfig): Probe | undefined {
  if (healthzPort === 0) return undefined;
  return { host: healthzBindAddress, port: healthzPort, path: '/healthz', isSecure: false };
}

function findPodProbe({ spec }: Manifest): Probe | undefined {
  const [container] = spec?.containers ?? [];
  const request = (container?.readinessProbe ?? container?.livenessProbe)?.httpGet;
  if (!request) return undefined;
  const port = container?.ports?.find(({ name }) => name === request.port)?.containerPort ?? Number(request.port);
  return { host: request.host ?? '127.0.0.1', port, path: request.path ?? '/', isSecure: request.scheme === 'HTTPS' };
}

function listMounts({ spec }: Manifest): Mount[] {
  return (spec?.containers?.[0]?.volumeMounts ?? []).flatMap(({ name, mountPath }) => {
    const hostPath = spec?.volumes?.find((volume) => volume.name === name)?.hostPath?.path;
    return hostPath === undefined ? [] : [{ name, hostPath, mountPath }];
  });
}

/** Probes as the kubelet does: from the host, with no credential, and without verifying the certificate. */
async function passes({ host, port, path, isSecure }: Probe, shell: Shell): Promise<boolean> {
  const tunnel = await shell.tunnel(host, port).catch(() => undefined);
  if (!tunnel) return false;
  const socket: Duplex = isSecure
    ? connect({ socket: tunnel, secureContext: UNVERIFIED, rejectUnauthorized: false })
    : tunnel;
  try {
    return await new Promise((resolve) => {
      const options = { host, port, path, createConnection: () => socket, signal: AbortSignal.timeout(PROBE_MS) };
      httpGet(options, (response) => resolve(response.resume().statusCode === 200)).on('error', () => resolve(false));
    });
  } finally {
    socket.destroy();
  }
}

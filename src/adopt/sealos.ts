import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { uninstallOf } from '../apply/images/bundle.js';
import { readClusterfileText, parseClusterfile } from '../clusterfile/read.js';
import { uninstallScript } from '../host/installer.js';
import type { DesiredCluster } from '../model/desired.js';
import type { Variables } from '../model/image.js';
import { OperatorError } from '../model/problem.js';
import type { ClusterFields, HostRecord } from '../model/record.js';
import { list } from '../model/words.js';
import type { Lead } from './lead.js';

/** An image that sealos has run. */
interface Mount {
  readonly type?: string;
  readonly imageName?: string;
  readonly env?: Variables;
  readonly labels?: Variables;
}

interface SealosDocument {
  readonly kind?: string;
  readonly status?: { readonly mounts?: readonly Mount[] };
}

/** sealos's own record says what it wished for, not what happened, so it is only a lead. */
export async function readSealosState(folder: string): Promise<Lead> {
  const path = findClusterfile(folder);
  const text = await readClusterfileText(path);
  const { cluster } = parseClusterfile(text, path);
  const documents = parseAllDocuments(text, { prettyErrors: false }).map(
    (document) => (document.toJS() ?? {}) as SealosDocument,
  );
  const mounts = documents.find(({ kind }) => kind === 'Cluster')?.status?.mounts ?? [];
  const masters = cluster.hosts.filter(({ role }) => role === 'master');
  return {
    name: cluster.name,
    masters: masters.map(({ address }) => address),
    listed: cluster.hosts,
    login: masters[0]?.login ?? {},
    outline: { images: cluster.images, env: cluster.env, documents: documents.filter(({ kind }) => kind === 'Config') },
    installed: (hosts) => installedBy(cluster, mounts, hosts),
  };
}

function installedBy(
  cluster: DesiredCluster,
  mounts: readonly Mount[],
  hosts: readonly HostRecord[],
): { fields: ClusterFields; hosts: HostRecord[] } {
  const ofType = (type: string): string[] =>
    cluster.images.filter((image) => mounts.some((mount) => mount.imageName === image && mount.type === type));
  // A sealos apply with nothing to do saves a file without its mounts. The first image is a rootfs all the same.
  const all = mounts.length > 0 ? ofType('rootfs') : cluster.images.slice(0, 1);
  const reference = all.at(-1);
  if (reference === undefined) return { fields: {}, hosts: [...hosts] };

  const patches = ofType('patch');
  const system = mounts.filter(({ imageName = '' }) => [reference, ...patches].includes(imageName));
  const labels = Object.fromEntries(system.flatMap((mount) => Object.entries(mount.labels ?? {})));
  const env = { ...Object.fromEntries(system.flatMap((mount) => Object.entries(mount.env ?? {}))), ...cluster.env };
  const listed =
    cluster.hosts.find(({ roles }) => roles.includes('registry')) ??
    cluster.hosts.find(({ role }) => role === 'master');
  const holder = hosts.find(({ address }) => address === listed?.address);

  const version = labels.version ?? /v\d+\.\d+\.\d+/.exec(reference)?.[0] ?? '';
  const applications = cluster.images.filter((image) => !all.includes(image) && !patches.includes(image));
  const withImages = (host: HostRecord): HostRecord => {
    const own = { ...env, ...cluster.hosts.find(({ address }) => address === host.address)?.env };
    const begun = host === holder ? ['registry', 'software'] : ['software'];
    const uninstall = system.length > 0 ? uninstallScript(uninstallOf(labels, own, cluster.name), begun) : undefined;
    return { ...host, images: [reference, ...patches], uninstall };
  };
  return {
    fields: {
      images: { rootfs: { reference, version }, patches, applications, superseded: all.slice(0, -1) },
      registry: holder && {
        address: holder.address,
        domain: env.registryDomain ?? 'sealos.hub',
        target: holder.nodeAddress,
      },
    },
    hosts: hosts.map(withImages),
  };
}

function findClusterfile(folder: string): string {
  const inside = existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  const found =
    [[folder], inside]
      .map((folders) => folders.map((each) => join(each, 'Clusterfile')).filter(existsSync))
      .find((paths) => paths.length > 0) ?? [];
  if (found.length === 1 && found[0]) return found[0];
  const message =
    found.length === 0
      ? `${folder} has no Clusterfile of sealos's.`
      : `${folder} has several clusters: ${list(found)}.`;
  throw new OperatorError({
    code: 'bad-input',
    message,
    next: "Name one cluster's folder, such as ~/.sealos/default.",
  });
}

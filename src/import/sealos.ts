import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { parseClusterfile, readClusterfileText } from '../clusterfile/read/read.js';
import { OperatorError } from '../model/problem.js';
import type { SealosMount } from '../model/sealos.js';
import { formatList } from '../util/words.js';
import type { ImportHints } from './hints.js';
import { withSealosImages } from './sealos-images.js';

interface SealosDocument {
  readonly kind?: string;
  readonly status?: { readonly mounts?: readonly SealosMount[] };
}

/** sealos records what was requested and not what happened, so its state gives only hints. */
export async function readSealosState(folder: string): Promise<ImportHints> {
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
    outline: {
      images: cluster.images,
      env: cluster.env,
      command: cluster.command,
      documents: documents.filter(({ kind }) => kind === 'Config'),
    },
    installed: (hosts, clues) => withSealosImages(cluster, mounts.map(withoutExtras), hosts, clues),
  };
}

function withoutExtras({ imageName, type, env, labels, entrypoint, cmd }: SealosMount): SealosMount {
  return { imageName, type, env, labels, entrypoint, cmd };
}

function findClusterfile(folder: string): string {
  const unusable = (message: string): OperatorError =>
    new OperatorError({ code: 'bad-input', message, next: "Name one cluster's folder, such as ~/.sealos/default." });
  if (existsSync(folder) && !statSync(folder).isDirectory()) throw unusable(`${folder} is not a folder.`);
  const inside = existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  const found =
    [[folder], inside]
      .map((folders) => folders.map((each) => join(each, 'Clusterfile')).filter(existsSync))
      .find((paths) => paths.length > 0) ?? [];
  if (found.length === 1 && found[0]) return found[0];
  throw unusable(
    found.length === 0
      ? `${folder} has no sealos Clusterfile.`
      : `${folder} has several clusters: ${formatList(found)}.`,
  );
}

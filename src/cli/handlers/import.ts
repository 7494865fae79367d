import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { generateClusterfile } from '../../clusterfile/edit/generate.js';
import { writeClusterfileText } from '../../clusterfile/file.js';
import { parseClusterfile, readClusterfile } from '../../clusterfile/read/read.js';
import { SecretResolver } from '../../clusterfile/secrets.js';
import { hintsFromMaster } from '../../import/hints.js';
import { importCluster, type ImportedCluster } from '../../import/import.js';
import { type ImportedFile, saveImport } from '../../import/save.js';
import { readSealosState } from '../../import/sealos.js';
import { formatText } from '../../model/advice.js';
import type { DesiredCluster } from '../../model/desired.js';
import { OperatorError } from '../../model/problem.js';
import { openConnections } from '../../session/connections.js';
import { LazyImageStore } from '../../session/images.js';
import { ClusterFolder, imageCacheOf } from '../../state/folder.js';
import { emptyRecord } from '../../state/store.js';
import { pluralise } from '../../util/words.js';
import type { Invocation } from '../command.js';
import type { Exit } from '../exit.js';
import { cannotWrite } from '../interact/write-error.js';
import { setAdviceFlags } from '../open/advice-flags.js';
import { clusterfileInputs } from '../open/find-cluster.js';
import { connectionOptions } from '../open/open-cluster.js';
import { DEFAULT_FILE, type FileOptions, type SshOptions } from '../parse/shared-flags.js';

/** `apply` also imports, and passes on the values for a templated Clusterfile. */
interface ImportOptions extends SshOptions, FileOptions {
  readonly from?: string;
  readonly sealos?: string;
  readonly output?: string;
  readonly cluster?: string;
}

export async function runImport(invocation: Invocation<ImportOptions>): Promise<Exit> {
  const { options, terminal, home, header } = invocation;
  const path = resolve(options.output ?? DEFAULT_FILE);
  // An existing Clusterfile gives the name and the logins, and is never rewritten.
  const existing = existsSync(path) ? await readWithSecrets(path, options) : undefined;
  const hints =
    options.sealos === undefined
      ? hintsFromMaster(options.from ?? '', existing?.hosts ?? [])
      : await readSealosState(options.sealos);

  const connections = await openConnections(connectionOptions(options), new Map(), () => emptyRecord(''));
  const store = new LazyImageStore({ cacheFolder: imageCacheOf(home) });
  const found = await importCluster(connections, hints, store).finally(() => connections.close());
  const name = options.cluster ?? existing?.name ?? hints.name ?? found.name;
  const file = existing ? existingFile(path, existing, found, name) : newFile(path, found, name);
  await setAdviceFlags(invocation, { name, file: options.output ?? DEFAULT_FILE, recordedFile: path });
  await saveImport(found, new ClusterFolder(home, name), file, header);

  const hosts = found.hosts.map((host) => ({ address: host.address, name: host.name, role: host.role }));
  terminal.show({ cluster: name, file: path, hosts, warnings: found.warnings }, (result, paint) =>
    [
      `Imported ${result.cluster}, with ${pluralise(hosts.length, 'host')}. No host was changed.`,
      existing
        ? `${result.file} exists already, and was not changed.`
        : `Wrote ${result.file}. It has no password: those are encrypted in the record.`,
      ...result.warnings.map((warning) => `${paint.yellow('!')} ${formatText(warning)}`),
    ].join('\n'),
  );
  return 'done';
}

async function readWithSecrets(path: string, options: FileOptions): Promise<DesiredCluster> {
  const { cluster } = await readClusterfile(path, clusterfileInputs(options));
  return new SecretResolver({ env: process.env, cwd: dirname(path) }).fill(cluster);
}

function existingFile(path: string, desired: DesiredCluster, found: ImportedCluster, name: string): ImportedFile {
  const listsOne = desired.hosts.some(({ address }) => found.hosts.some((host) => host.address === address));
  if (desired.name === name && listsOne) return { path, desired };
  const message = `${path} describes another cluster.`;
  throw new OperatorError({ code: 'file-exists', message, next: 'Name another file with -o.' });
}

function newFile(path: string, { outline }: ImportedCluster, name: string): ImportedFile {
  const text = generateClusterfile({ ...outline, name });
  return {
    path,
    desired: parseClusterfile(text, path).cluster,
    write: () => writeClusterfileText(path, text).catch(cannotWrite(path, '-o')),
  };
}

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { adopt, type Lead } from '../../adopt/adopt.js';
import { readSealosState } from '../../adopt/sealos.js';
import { openLine } from '../../apply/line.js';
import { writeClusterfileText } from '../../clusterfile/edit.js';
import { generateClusterfile } from '../../clusterfile/generate.js';
import { parseClusterfile, readClusterfile } from '../../clusterfile/read.js';
import { SecretResolver } from '../../clusterfile/secrets.js';
import { parseEndpoint } from '../../model/address.js';
import type { DesiredCluster } from '../../model/desired.js';
import { OperatorError, Refusal } from '../../model/problem.js';
import { count } from '../../model/words.js';
import { sharedDocuments } from '../../plan/configuration.js';
import { ClusterFolder } from '../../state/folder.js';
import { emptyRecord } from '../../state/store.js';
import type { Action, Invocation } from '../invocation.js';
import { DEFAULT_FILE } from '../options.js';
import { inputsOf } from '../subject.js';
import { connectionOf } from '../workspace.js';

export const run: Action = async (invocation) => {
  const { options, terminal, home, header } = invocation;
  const file = resolve(options.output ?? DEFAULT_FILE);
  // A Clusterfile that is there already is somebody's work: it lends its name and logins, and is not rewritten.
  const kept = existsSync(file) ? await readKept(file, invocation) : undefined;
  const lead = await leadOf(invocation, kept);

  const line = await openLine(connectionOf(options), new Map(), () => emptyRecord(''));
  const found = await adopt(line, lead).finally(() => line.hangUp());
  const name = options.cluster ?? kept?.name ?? lead.name ?? found.name;
  const text = generateClusterfile({ ...found.outline, name });
  const applied = kept ?? parseClusterfile(text, file).cluster;
  if (
    kept &&
    (kept.name !== name || !kept.hosts.some(({ address }) => found.hosts.some((host) => host.address === address)))
  ) {
    throw new OperatorError({
      code: 'file-exists',
      message: `${file} describes another cluster.`,
      next: 'Name another file with -o.',
    });
  }

  const folder = new ClusterFolder(home, name);
  const lock = await folder.lock(header);
  try {
    const before = await folder.readRecord();
    if (before && before.hosts.size > 0) {
      const next = `Give it another name with -c. To import it afresh, first move ${folder.path} away.`;
      throw new Refusal({ code: 'already-recorded', message: `A cluster ${name} is on record already.`, next });
    }
    if (!kept) await writeClusterfileText(file, text);
    const author = { who: header.who, folder: await folder.id(), at: new Date().toISOString() };
    const store = await folder.openStore(before ?? emptyRecord(name), { ...author, run: `import ${author.at}` });
    // The cluster's own copy knows its tombstones, and keeps this record in one line with those of teammates.
    const shared = found.sharedRecord(await folder.findSeal(), store.record);
    if (shared) await store.replace({ ...shared, name });
    const fields = { ...found.fields, documents: sharedDocuments(applied) };
    const put = found.hosts.map((host) => ({
      ...host,
      ...shared?.hosts.get(host.address),
      ...(host.hostKey !== '' && { logins: host.logins }),
    }));
    await store.change({ fields: { ...(shared ? {} : fields), clusterfile: file, applied }, put });
    await store.close();
  } finally {
    await lock.release();
  }

  const hosts = found.hosts.map(({ address, name: node, role }) => ({ address, name: node, role }));
  terminal.show({ cluster: name, file, hosts, warnings: found.warnings }, (result, paint) =>
    [
      `Imported ${result.cluster}, with ${count(hosts.length, 'host')}. No host was changed.`,
      kept
        ? `${result.file} was there, and is as it was.`
        : `Wrote ${result.file}. It has no password: those are in the record, sealed.`,
      ...result.warnings.map((warning) => `${paint.yellow('!')} ${warning}`),
    ].join('\n'),
  );
  return 'done';
};

async function readKept(file: string, { options }: Invocation): Promise<DesiredCluster> {
  const { cluster } = await readClusterfile(file, inputsOf(options));
  return new SecretResolver({ env: process.env, cwd: resolve(file, '..') }).fill(cluster);
}

async function leadOf({ options }: Invocation, kept: DesiredCluster | undefined): Promise<Lead> {
  if (options.sealos !== undefined) return readSealosState(options.sealos);
  const [, user, host = ''] = /^(?:(.+)@)?(.*)$/.exec(options.from ?? '') ?? [];
  const endpoint = parseEndpoint(host);
  if (!endpoint) {
    throw new OperatorError({
      code: 'bad-input',
      message: 'No cluster is named.',
      next: 'Give --from USER@HOST for one of its masters, or --sealos FOLDER.',
    });
  }
  const login = { ...(user !== undefined && { user }), ...(endpoint.port !== undefined && { port: endpoint.port }) };
  return { masters: [endpoint.address], listed: kept?.hosts ?? [], login };
}

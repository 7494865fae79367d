import { readClusterfile } from '../../clusterfile/read.js';
import { groupBy } from '../../model/group.js';
import { DEFAULT_PORT, DEFAULT_USER } from '../../model/login.js';
import { count, list, roleWord } from '../../model/words.js';
import type { Action } from '../invocation.js';
import { DEFAULT_FILE } from '../options.js';

export const run: Action = async ({ options, terminal }) => {
  const path = options.file ?? DEFAULT_FILE;
  const { cluster, warnings } = await readClusterfile(path);
  const hosts = cluster.hosts.map(({ address, role, login }) => ({
    address,
    port: login.port ?? DEFAULT_PORT,
    user: login.user ?? DEFAULT_USER,
    role,
  }));
  const sizes = [...groupBy(hosts, ({ role }) => role)].map(([role, all]) =>
    count(all.length, role === 'registry' ? 'registry host' : roleWord(role)),
  );
  terminal.show({ name: cluster.name, hosts, warnings, file: path }, (result, paint) =>
    [
      ...result.warnings.map((text) => `${paint.yellow('!')} ${text}`),
      `${result.file} is valid: cluster ${result.name}, with ${list(sizes)}.`,
    ].join('\n'),
  );
  return 'done';
};

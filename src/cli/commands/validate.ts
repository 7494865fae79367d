import { readClusterfile } from '../../clusterfile/read/read.js';
import { resolveLogin, SshConfig } from '../../ssh/config/resolve-login.js';
import { groupBy } from '../../util/group.js';
import { formatList, pluralise, roleWord } from '../../util/words.js';
import type { CommandHandler } from '../invocation.js';
import { inputsOf } from '../open/find-cluster.js';
import { DEFAULT_FILE } from '../parse/options.js';

export const run: CommandHandler = async ({ options, terminal }) => {
  const path = options.file ?? DEFAULT_FILE;
  const { cluster, warnings } = await readClusterfile(path, inputsOf(options));
  const config = new SshConfig();
  const hosts = cluster.hosts.map(({ address, role, login }) => {
    const { port, user } = resolveLogin(config, address, login);
    return { address, port, user, role };
  });
  const sizes = [...groupBy(hosts, ({ role }) => role)].map(([role, all]) =>
    pluralise(all.length, role === 'registry' ? 'registry host' : roleWord(role)),
  );
  terminal.show({ name: cluster.name, hosts, warnings, file: path }, (result, paint) =>
    [
      ...result.warnings.map((text) => `${paint.yellow('!')} ${text}`),
      `${result.file} is valid: cluster ${result.name}, with ${formatList(sizes)}.`,
    ].join('\n'),
  );
  return 'done';
};

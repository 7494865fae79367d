import { withHostsAdded } from '../../clusterfile/edit/add-hosts.js';
import { generateClusterfile } from '../../clusterfile/edit/generate.js';
import { parseHostList } from '../../clusterfile/host-list.js';
import { parseEnvFlags } from '../../clusterfile/read/inputs.js';
import { readClusterfileText } from '../../clusterfile/read/read.js';
import type { Login } from '../../model/login.js';
import { OperatorError } from '../../model/problem.js';
import type { NodeRole } from '../../model/record.js';
import { groupBy } from '../../util/group.js';
import type { Invocation } from '../command.js';
import type { HostOptions, NewClusterOptions } from '../commands/sealos/flags.js';
import { connectionOptions } from '../open/open-cluster.js';
import type { SshOptions } from '../parse/shared-flags.js';

export const DEFAULT_NAME = 'default';

function hostsInFlags({ masters = [], nodes = [] }: HostOptions): { endpoint: string; role: NodeRole }[] {
  const named = (role: NodeRole, lists: readonly string[]): { endpoint: string; role: NodeRole }[] =>
    (lists.length > 0 ? parseHostList(lists.join(',')) : []).map((endpoint) => ({ endpoint, role }));
  return [...named('master', masters), ...named('node', nodes)];
}

export function requireHosts(options: HostOptions): ReturnType<typeof hostsInFlags> {
  const hosts = hostsInFlags(options);
  if (hosts.length > 0) return hosts;
  throw new OperatorError({ code: 'bad-input', message: 'No host is named.', next: 'Give --masters or --nodes.' });
}

/** A Clusterfile from the flags of `run` or `gen`. */
export async function clusterfileFromFlags(
  { args: images, options }: Invocation<NewClusterOptions>,
  login: Login,
): Promise<string> {
  const hosts = hostsInFlags(options);
  if (!hosts.some(({ role }) => role === 'master')) {
    const message = 'No master is named. Unlike sealos, muster does not default to this machine.';
    throw new OperatorError({ code: 'bad-input', message, next: 'Give --masters.' });
  }
  const spec = {
    name: options.cluster ?? DEFAULT_NAME,
    images,
    hosts,
    login,
    env: parseEnvFlags(options.env ?? []),
    command: options.cmd,
  };
  const documents = await Promise.all((options.configFile ?? []).map(readClusterfileText));
  return joinDocuments([generateClusterfile(spec), ...documents]);
}

export function joinDocuments(texts: readonly string[]): string {
  return texts.map((text) => `${text.trimEnd()}\n`).join('---\n');
}

/** A password from the command line is stored encrypted in the record, and never in a Clusterfile that muster generates for itself. */
export function withoutSecrets({ user, port, keyPath }: Login): Login {
  return Object.fromEntries(Object.entries({ user, port, keyPath }).filter(([, value]) => value !== undefined));
}

export function withHostsFromFlags(text: string, path: string, options: HostOptions & SshOptions): string {
  const login = withoutSecrets(connectionOptions(options).login);
  const own = Object.keys(login).length > 0 ? login : undefined;
  return [...groupBy(hostsInFlags(options), ({ role }) => role)].reduce(
    (edited, [role, hosts]) =>
      withHostsAdded(
        edited,
        path,
        role,
        hosts.map(({ endpoint }) => endpoint),
        own,
      ),
    text,
  );
}

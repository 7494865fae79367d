import { withHostsAdded, writeClusterfileText } from '../clusterfile/edit.js';
import { parseClusterfile, readClusterfileText } from '../clusterfile/read.js';
import type { DesiredCluster } from '../model/desired.js';
import { groupBy } from '../model/group.js';
import type { Variables } from '../model/image.js';
import { OperatorError } from '../model/problem.js';
import { converge, type Convergence } from './converge.js';
import type { Exit } from './exit.js';
import type { Invocation } from './invocation.js';
import type { Options } from './options.js';
import { hostsInFlags, withoutSecrets } from './outline.js';
import type { Known, Subject } from './subject.js';
import { connectionOf, withWorkspace } from './workspace.js';

interface Amendment extends Pick<Convergence, 'again'> {
  /** Variables that beat the file's, for this run only. */
  readonly env?: Variables;
}

/** Applies the Clusterfile with a change, which is written to it once the operator has agreed. */
export function amend(
  invocation: Invocation,
  subject: Subject,
  change: (text: string, path: string, known: Known) => string,
  { again, env }: Amendment = {},
): Promise<Exit> {
  let edit: Convergence['edit'];
  const desire = async (known: Known): Promise<DesiredCluster> => {
    const { file } = known;
    if (file === undefined) {
      throw new OperatorError({
        code: 'no-clusterfile',
        message: known.warnings.join('\n'),
        next: 'Name a Clusterfile that can be edited with -f.',
      });
    }
    const before = await readClusterfileText(file);
    const after = change(before, file, known);
    const applied = parseClusterfile(after, file).cluster;
    edit = { applied, write: () => (after === before ? Promise.resolve() : writeClusterfileText(file, after)) };
    const hosts = applied.hosts.map((host) => ({ ...host, env: { ...host.env, ...env } }));
    return { ...applied, hosts, env: { ...applied.env, ...env } };
  };
  return withWorkspace(invocation, subject, { intent: 'change', desire }, (workspace) =>
    converge(workspace, { edit, again }),
  );
}

export function withHostsOfFlags(text: string, path: string, options: Options): string {
  const login = withoutSecrets(connectionOf(options).login);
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

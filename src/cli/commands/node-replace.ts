import { withHostReplaced, withoutHosts } from '../../clusterfile/edit.js';
import { writableTarget } from '../../clusterfile/file.js';
import { parseClusterfile, readClusterfileText } from '../../clusterfile/read.js';
import { parseEndpoint } from '../../model/address.js';
import type { DesiredCluster } from '../../model/desired.js';
import { OperatorError } from '../../model/problem.js';
import { planChanges } from '../../plan/plan.js';
import { addressOf } from '../hosts.js';
import type { Action, Invocation } from '../invocation.js';
import { propose } from '../propose.js';
import { subjectOnRecord, type Known } from '../subject.js';
import { withdraw, type Edit } from '../withdraw.js';
import { look, withWorkspace } from '../workspace.js';

interface Replacement extends Omit<Edit, 'applied'> {
  readonly leaving: string;
  readonly arriving: string;
}

export const run: Action = async (invocation) => {
  const desire = (known: Known): Promise<DesiredCluster> => preview(replacementIn(known, invocation), known);
  const subject = await subjectOnRecord(invocation);
  return withWorkspace(invocation, subject, { intent: 'change', desire }, async (workspace) => {
    const { known, session, options } = workspace;
    const { leaving, arriving, ...edit } = replacementIn(known, invocation);
    const force = options.force ? [leaving] : [];
    const survey = await look(workspace, { only: [leaving, arriving], force, rejoin: [arriving], allOrNothing: true });
    const plan = planChanges(survey);
    const applied = { ...known.desired, hosts: session.desired.hosts };
    const commit = (): Promise<void> => withdraw(workspace, [leaving], { ...edit, applied });
    return propose(workspace, { survey, plan, commit: plan.blocked.length > 0 ? undefined : commit });
  });
};

function replacementIn(known: Known, { args: [host = ''], options: { with: endpoint = '' } }: Invocation): Replacement {
  const leaving = addressOf(host, known);
  const arriving = parseEndpoint(endpoint)?.address;
  if (arriving === undefined) throw unusable(`${endpoint} is not an address.`, 'Give --with ADDRESS or ADDRESS:PORT.');
  if (arriving === leaving) {
    const next = `If it was reinstalled, run: muster apply --accept-new-host-key ${arriving}`;
    throw unusable(`${host} is at ${arriving} already.`, next);
  }
  const isSpare = known.desired.hosts.some(({ address, role }) => address === arriving && role === 'spare');
  const change = (text: string, path: string): string =>
    withHostReplaced(isSpare ? withoutHosts(text, path, [arriving]) : text, path, leaving, endpoint);
  return { leaving, arriving, change, said: `${arriving} has the place of ${leaving}` };
}

/** The new host is described by the edited file itself. Were it not listed, the next apply would remove it again. */
async function preview({ change }: Replacement, { file, warnings }: Known): Promise<DesiredCluster> {
  if (file === undefined)
    throw unusable(warnings.join('\n'), 'Make the change in the Clusterfile, and run: muster apply');
  await writableTarget(file);
  return parseClusterfile(change(await readClusterfileText(file), file), file).cluster;
}

function unusable(message: string, next: string): OperatorError {
  return new OperatorError({ code: 'bad-replacement', message, next });
}

import { withHostReplaced, withoutHosts } from '../../clusterfile/edit.js';
import { parseClusterfile, readClusterfileText } from '../../clusterfile/read.js';
import { parseEndpoint } from '../../model/address.js';
import type { DesiredCluster } from '../../model/desired.js';
import { OperatorError } from '../../model/problem.js';
import { planChanges } from '../../plan/plan.js';
import { addressOf } from '../hosts.js';
import type { Action } from '../invocation.js';
import { propose } from '../propose.js';
import { subjectOnRecord, type Known } from '../subject.js';
import { withdraw } from '../withdraw.js';
import { look, withWorkspace } from '../workspace.js';

export const run: Action = async (invocation) => {
  const [host = ''] = invocation.args;
  const { with: replacement = '', force } = invocation.options;
  const arriving = parseEndpoint(replacement)?.address;
  if (arriving === undefined)
    throw badReplacement(`${replacement} is not an address.`, 'Give --with ADDRESS or ADDRESS:PORT.');

  const replaceIn =
    (known: Known) =>
    (text: string, path: string): string => {
      const isSpare = known.desired.hosts.some(({ address, role }) => address === arriving && role === 'spare');
      return withHostReplaced(
        isSpare ? withoutHosts(text, path, [arriving]) : text,
        path,
        addressOf(host, known),
        replacement,
      );
    };
  // The new host is described by the edited file itself, so that the next apply finds nothing to do.
  const desire = async (known: Known): Promise<DesiredCluster> => {
    if (addressOf(host, known) === arriving) {
      throw badReplacement(
        `${host} is at ${arriving} already.`,
        `If it was reinstalled, run: muster apply --accept-new-host-key ${arriving}`,
      );
    }
    if (known.file === undefined) {
      throw badReplacement(
        'The Clusterfile cannot be read, and must list the new host.',
        'Name it with -f, or edit it and run: muster apply',
      );
    }
    return parseClusterfile(replaceIn(known)(await readClusterfileText(known.file), known.file), known.file).cluster;
  };

  return withWorkspace(
    invocation,
    await subjectOnRecord(invocation),
    { intent: 'change', desire },
    async (workspace) => {
      const { known, session } = workspace;
      const leaving = addressOf(host, known);
      const request = {
        only: [leaving, arriving],
        force: force ? [leaving] : [],
        rejoin: [arriving],
        allOrNothing: true,
      };
      const survey = await look(workspace, request);
      const plan = planChanges(survey);
      const applied = { ...known.desired, hosts: session.desired.hosts };
      const edit = { applied, change: replaceIn(known), said: `${arriving} has the place of ${leaving}` };
      return propose(workspace, {
        survey,
        plan,
        commit: plan.blocked.length > 0 ? undefined : () => withdraw(workspace, [leaving], edit),
      });
    },
  );
};

function badReplacement(message: string, next: string): OperatorError {
  return new OperatorError({ code: 'bad-replacement', message, next });
}

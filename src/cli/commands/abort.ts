import type { DesiredCluster } from '../../model/desired.js';
import type { HostRecord } from '../../model/record.js';
import { planAbort } from '../../plan/abort.js';
import type { Action } from '../invocation.js';
import { propose } from '../propose.js';
import { subjectOnRecord, type Known } from '../subject.js';
import { undoEdit, without } from '../withdraw.js';
import { look, withWorkspace, type Workspace } from '../workspace.js';

export const run: Action = async (invocation) => {
  const desire = ({ desired, record }: Known): DesiredCluster =>
    listing(
      desired,
      [...record.hosts.values()].filter(({ phase }) => phase === 'removing'),
    );
  return withWorkspace(
    invocation,
    await subjectOnRecord(invocation),
    { intent: 'change', desire },
    async (workspace) => {
      const survey = await look(workspace, { only: [] });
      const plan = planAbort(survey);
      const kept = plan.steps.flatMap(({ kind, host }) =>
        kind === 'cancel-removal' ? (survey.record.hosts.get(host) ?? []) : [],
      );
      return propose(workspace, {
        survey,
        plan,
        commit: kept.length > 0 ? () => reinstate(workspace, kept) : undefined,
      });
    },
  );
};

async function reinstate(
  { known, session: { store }, terminal }: Workspace,
  hosts: readonly HostRecord[],
): Promise<void> {
  const withdrawn = store.record.withdrawn?.filter(({ address }) => !hosts.some((host) => host.address === address));
  await store.change({ fields: { withdrawn, applied: listing(known.record.applied ?? known.desired, hosts) } });
  for (const { address, name, role, fileEdit } of hosts) {
    if (known.file !== undefined && known.desired.hosts.some((host) => host.address === address && host.role === role))
      continue;
    if (fileEdit && (await undoEdit(fileEdit))) terminal.say(`Edited ${fileEdit.path}: ${address} is back in it.`);
    else terminal.warn(`Put ${address} back in the Clusterfile as a ${role}, or the next apply removes ${name} again.`);
  }
}

function listing(desired: DesiredCluster, hosts: readonly HostRecord[]): DesiredCluster {
  const others = without(
    desired,
    hosts.map(({ address }) => address),
  ).hosts;
  const listed = hosts.map(({ address, role, logins }) => ({
    address,
    role,
    roles: [role],
    login: logins[0] ?? {},
    env: {},
  }));
  return { ...desired, hosts: [...others, ...listed] };
}

import { randomBytes } from 'node:crypto';
import { planChanges } from '../../plan/plan.js';
import { planRestore } from '../../plan/restore.js';
import { readBackup, type Backup } from '../../state/backup.js';
import type { Exit } from '../exit.js';
import type { Action } from '../invocation.js';
import { propose } from '../propose.js';
import { subjectOnRecord } from '../subject.js';
import { without } from '../withdraw.js';
import { look, withWorkspace, type Workspace } from '../workspace.js';

export const run: Action = async (invocation) => {
  const subject = await subjectOnRecord(invocation);
  const backup = await readBackup(invocation.args[0] ?? '', await subject.folder.findSeal());
  return withWorkspace(invocation, subject, { intent: 'change' }, async (workspace) => {
    const { restore } = workspace.known.record;
    const isRestored = restore?.backup === backup.hash && restore.phase === 'reconciled';
    const exit = isRestored ? 'done' : await restoreSeed(workspace, backup);
    return exit === 'done' && (workspace.mayChange || isRestored) ? regrow(workspace, isRestored) : exit;
  });
};

async function restoreSeed(workspace: Workspace, backup: Backup): Promise<Exit> {
  const { known, session } = workspace;
  const masters = known.desired.hosts.filter(({ role }) => role === 'master').map(({ address }) => address);
  const survey = await look(
    workspace,
    { only: masters },
    { widen: (focus) => ({ ...focus, joining: new Set(masters), workloads: false }) },
  );
  const { restore } = known.record;
  // A restore that was cut short keeps its token, by which the hosts know what they have set aside for it.
  const token = restore && restore.phase !== 'reconciled' ? restore.token : `restore-${randomBytes(6).toString('hex')}`;
  const plan = planRestore(survey, backup.header, { backup: backup.hash, token });
  return propose({ ...workspace, session: { ...session, backup } }, { survey, plan });
}

/** The other masters join the restored one as any master does, and those that are dead leave as any does. */
async function regrow(workspace: Workspace, asks: boolean): Promise<Exit> {
  const { store, desired, targets } = workspace.session;
  const recorded = [...store.record.hosts.values()].filter(({ role }) => role === 'master');
  const dead = recorded.filter(({ phase }) => phase === 'forcing').map(({ address }) => address);
  const listed = desired.hosts.filter(({ role }) => role === 'master');
  const isOut = (address: string): boolean =>
    store.record.hosts.get(address)?.phase === 'tombstone' && !targets.accepted.has(address);
  const only = [...new Set([...recorded, ...listed].map(({ address }) => address))].filter(
    (address) => !isOut(address),
  );

  const accepted = [...(workspace.options.acceptNewHostKey ?? []), ...targets.accepted.keys()];
  const options = { ...workspace.options, acceptNewHostKey: accepted, yes: asks ? workspace.options.yes : true };
  const second = { ...workspace, options, session: { ...workspace.session, desired: without(desired, dead) } };
  const survey = await look(second, { only, force: dead });
  workspace.terminal.gap();
  const exit = await propose(second, { survey, plan: planChanges(survey) });
  if (exit === 'done' && workspace.mayChange) await store.change({ fields: { restore: undefined } });
  return exit;
}

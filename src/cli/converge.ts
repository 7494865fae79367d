import { remember } from '../apply/carry-out.js';
import { planChanges } from '../plan/plan.js';
import { standingWithdrawals } from '../plan/withdrawals.js';
import type { Exit } from './exit.js';
import { findAddress } from './hosts.js';
import { propose } from './propose.js';
import { rosterRequest } from './roster-request.js';
import { requireFresh, type Saved } from './saved-plan.js';
import { look, type Workspace } from './workspace.js';

/** Makes the cluster match the Clusterfile, which then is the one last applied. */
export async function converge(workspace: Workspace, { saved }: { readonly saved?: Saved }): Promise<Exit> {
  const { known, options, session, folder } = workspace;
  // A host that a saved plan forces has left the record by the time that a second run finishes the rest.
  const forceRemove = options.forceRemove?.filter((host) => !saved || findAddress(host, known) !== undefined);
  const survey = await look(workspace, rosterRequest({ ...options, forceRemove }, known, await folder.id()));
  const plan = planChanges(survey);
  if (saved) requireFresh(saved, survey, plan);
  // A file that was refused outright, perhaps as the wrong one, does not become the file last applied.
  const isTakenUp = plan.steps.length > 0 || plan.blocked.length === 0;
  const fields = { clusterfile: known.file, applied: known.desired, withdrawn: standingWithdrawals(survey) };
  return propose(workspace, { survey, plan, commit: () => remember(session, isTakenUp ? { fields } : {}) });
}

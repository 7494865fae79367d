import { remember } from '../apply/carry-out.js';
import type { Survey } from '../apply/survey.js';
import type { DesiredCluster } from '../model/desired.js';
import { answered } from '../model/live.js';
import type { ClusterFields } from '../model/record.js';
import { sharedDocuments } from '../plan/configuration.js';
import { planApply } from '../plan/rollout.js';
import { standingWithdrawals } from '../plan/withdrawals.js';
import type { Exit } from './exit.js';
import { findAddress } from './hosts.js';
import { propose } from './propose.js';
import { rosterRequest } from './roster-request.js';
import { requireFresh, type Saved } from './saved-plan.js';
import { look, type Workspace } from './workspace.js';

export interface Convergence {
  readonly saved?: Saved;
  /** A change to the Clusterfile that `applied` has and the disk has not yet. */
  readonly edit?: { readonly applied: DesiredCluster; readonly write: () => Promise<void> };
  /** Applications that are to run again, though they are installed. */
  readonly again?: readonly string[];
  /** Is told of a listed master that belongs to a cluster of which there is no record. */
  readonly onUnrecorded?: (master: string) => void;
}

/** Makes the cluster match the Clusterfile, which then is the one last applied. */
export async function converge(
  workspace: Workspace,
  { saved, edit, again = [], onUnrecorded }: Convergence = {},
): Promise<Exit> {
  const { known, options, session, folder } = workspace;
  // A host that a saved plan forces may have left the record by the time that a second run finishes the rest.
  const forceRemove = options.forceRemove?.filter((host) => !saved || findAddress(host, known) !== undefined);
  const survey = forgetting(
    again,
    await look(workspace, rosterRequest({ ...options, forceRemove }, known, await folder.id())),
  );
  const plan = planApply(survey);
  if (saved) requireFresh(saved, survey, plan);
  const [running] = [...survey.live.hosts].find(([, seen]) => answered(seen) && seen.facts.apiServer) ?? [];
  if (running !== undefined && survey.record.hosts.size === 0) onUnrecorded?.(running);

  const commit = async (): Promise<void> => {
    // A file that was refused outright, perhaps as the wrong one, does not become the file last applied.
    if (plan.steps.length === 0 && plan.blocked.length > 0) return;
    await edit?.write();
    await remember(session, {
      fields: { clusterfile: known.file, applied: edit?.applied ?? known.desired, ...settledBy(survey) },
    });
  };
  return propose(workspace, { survey, plan, commit });
}

function settledBy(survey: Survey): ClusterFields {
  const { record, images, desired } = survey;
  const installed = (record.identity && record.images?.applications) ?? [];
  const applications = installed.filter((reference) => images?.current.applications.includes(reference));
  return {
    withdrawn: standingWithdrawals(survey),
    images: images && { ...images.current, applications },
    // In a cluster that exists, the documents change by a rollout.
    documents: (record.identity && record.documents) ?? sharedDocuments(desired),
    restore: record.restore?.phase === 'reconciled' ? undefined : record.restore,
  };
}

function forgetting(applications: readonly string[], survey: Survey): Survey {
  const { images } = survey.record;
  if (!images || applications.length === 0) return survey;
  const kept = images.applications.filter((reference) => !applications.includes(reference));
  return { ...survey, record: { ...survey.record, images: { ...images, applications: kept } } };
}

import type { WorkingHost } from '../inventory/match-hosts.js';
import type { Projection } from '../membership/projection.js';
import { repairSetup } from '../setup/host.js';
import { importNewImages } from '../software/bundle.js';
import { repairApiAddress, repairBalancer } from './endpoint.js';
import { repairFiles } from './files.js';
import { repairServices } from './host.js';
import { addMissingPatches } from './images.js';
import { repairMarks } from './marks.js';
import { repairRegistries } from './registries.js';

/** Compares one host that stays with what it should be, and adds the steps that repair it. */
export type DriftRule = (host: WorkingHost, projection: Projection) => void;

/** To add a rule, write it in this folder and list it here. */
const DRIFT_RULES = {
  /** Planned before any host joins or leaves. */
  before: [repairSetup, repairServices, repairRegistries, repairFiles, repairMarks, importNewImages],
  /** Planned against the cluster that the joins and removals leave. */
  after: [repairBalancer, repairApiAddress, addMissingPatches],
} satisfies Record<string, DriftRule[]>;

/** Only a command that applies the Clusterfile repairs drift. The others touch just the hosts that they name. */
export function addDriftSteps(projection: Projection, when: keyof typeof DRIFT_RULES): void {
  if (projection.input.request.kind !== 'clusterfile') return;
  for (const rule of DRIFT_RULES[when]) {
    for (const host of projection.staying) rule(host, projection);
  }
}

import type { StepTarget } from '../../model/step.js';
import type { Dependencies, HostWork } from '../builder.js';
import { planRegistries } from '../drift/registries.js';
import type { PlanInput } from '../plan-input.js';
import type { FirewallSteps } from '../setup/firewalls.js';
import { planSetup } from '../setup/host.js';
import { planImageImport } from '../software/bundle.js';
import { planInstall } from '../software/release.js';
import type { JoiningChange } from './change.js';
import type { Projection } from './projection.js';

/** One thing that a host needs before it joins, or nothing if this host does not need it. */
type Preparation = (change: JoiningChange, input: PlanInput, firewalls: FirewallSteps) => HostWork | undefined;

/** They run in this order on each host, and side by side on different hosts. */
const PREPARATIONS: readonly Preparation[] = [
  planInstall,
  planSetup,
  (change, _, firewalls) => firewalls.prepare(change),
  planImageImport,
  (_, input) => planRegistries(undefined, input),
];

/** Returns what the join must follow. */
export function addPreparationSteps(
  change: JoiningChange,
  target: StepTarget,
  { builder, input, firewalls }: Pick<Projection, 'builder' | 'input' | 'firewalls'>,
  after: Dependencies,
): Dependencies {
  const prepared = PREPARATIONS.reduce((last, prepare) => {
    const work = prepare(change, input, firewalls);
    return work ? [builder.add({ ...work, ...target }, last)] : last;
  }, after);
  return [prepared, firewalls.opened];
}

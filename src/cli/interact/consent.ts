import { Refusal } from '../../model/problem.js';
import { consentsNeeded, traitsOf } from '../../model/step-traits.js';
import type { Plan } from '../../model/step.js';
import { ask, confirm } from '../../ui/prompt.js';
import { formatList, pluralise } from '../../util/words.js';
import type { Invocation } from '../command.js';
import type { ConsentOptions } from '../parse/shared-flags.js';

/** Throws a refusal unless the operator agrees. For the most destructive plans they must type the cluster's name. */
export async function requireConsent({ options, terminal }: Invocation<ConsentOptions>, plan: Plan): Promise<void> {
  if (options.yes) return;
  if (!terminal.canPrompt) {
    const message = 'This plan needs your confirmation, and there is no terminal to ask on. Nothing was changed.';
    throw new Refusal({ code: 'consent-needed', message, next: 'Add --yes.' });
  }

  const off = plan.steps.filter((step) => traitsOf(step).consent === 'machine-off').map(({ name }) => name);
  const needsClusterName = consentsNeeded(plan).includes('cluster-name');

  const isOff = (): Promise<boolean> =>
    confirm(
      terminal,
      `muster cannot tell a dead machine from one that is cut off. One that still runs may write to the volumes that are ` +
        `about to move to other hosts. It will not be wiped.\n${off.length === 1 ? 'Is' : 'Are'} ${formatList(off, 20)} switched off?`,
    );
  const addons = plan.steps.flatMap((step) => (step.kind === 'uninstall-addon' ? step.addon : []));
  const mayUninstall = async (): Promise<boolean> =>
    addons.length === 0 ||
    confirm(
      terminal,
      `An add-on's objects are deleted, and so may be the data in its volumes.\nUninstall ${formatList(addons, 20)}?`,
    );
  const goesAhead = async (): Promise<boolean> =>
    needsClusterName
      ? (await ask(terminal, `To go ahead, type the cluster's name (${plan.cluster}):`)) === plan.cluster
      : off.length > 0 || confirm(terminal, `Run ${pluralise(plan.steps.length, 'step')}?`);

  if ((off.length === 0 || (await isOff())) && (await mayUninstall()) && (await goesAhead())) return;
  throw new Refusal({ code: 'declined', message: 'Not confirmed. Nothing was changed.', next: '' });
}

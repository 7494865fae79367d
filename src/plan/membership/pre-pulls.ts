import { skippedPhases } from '../../model/kubeadm.js';
import type { StepTarget } from '../../model/step.js';
import type { Dependencies, PendingStep } from '../builder.js';
import { currentSoftware, type PlanInput } from '../plan-input.js';
import { isTheirs } from '../software/release.js';
import type { JoiningChange } from './change.js';
import type { Projection } from './projection.js';

/** The other hosts of a new cluster have nothing else to do while its first master starts, so they get their images. */
export class PrePulls {
  private ofSecondMaster?: PendingStep;

  constructor(private readonly projection: Projection) {}

  /** Returns what the host's join must follow. */
  add(change: JoiningChange, target: StepTarget, init: PendingStep | undefined, after: Dependencies): Dependencies {
    const { builder, input } = this.projection;
    const first = init?.body;
    if (first?.kind !== 'init' || !canPull(change, input)) return after;
    const { role, nodeAddress } = change.join;
    const detail = `get ${role === 'master' ? "the control plane's" : 'its'} images while ${first.name} starts`;
    const step = builder.add({ kind: 'pre-pull', version: first.version, nodeAddress, role, ...target, detail }, after);
    // The masters take longer to join, and all hosts may share one link to the registry.
    if (role === 'master') this.ofSecondMaster ??= step;
    else if (this.ofSecondMaster) builder.takeTurnAfter(step, this.ofSecondMaster);
    return [step];
  }
}

function canPull({ entry, join }: JoiningChange, input: PlanInput): boolean {
  const { kubeadm, settings } = input.desired;
  const { kind } = currentSoftware(input);
  const hasRegistry = settings.install?.bundle === undefined;
  // kubeadm pulls nothing for a worker, and only of our own containerd do we know how it reaches a registry.
  if (join.role === 'node') return kind === 'release' && hasRegistry && !isTheirs('containerd', entry, input);
  return kind === 'image' || (hasRegistry && !skippedPhases(kubeadm.join).includes('preflight'));
}

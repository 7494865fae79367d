import type { StepTarget } from '../../model/step.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';

/** Every host that leaves is cordoned before any is drained, so that no pod moves to a host that is leaving too. */
export class CordonChain {
  private readonly steps: PendingStep[];
  /** Always the last cordon. They form a chain, because each drain naming each cordon would square the plan's size. */
  private readonly gate: PendingStep[] = [];

  constructor(
    builder: PlanBuilder,
    private readonly after: Dependencies,
  ) {
    this.steps = builder.reserve();
  }

  /** Returns what the host's drain must follow. */
  add(subject: StepTarget): Dependencies {
    const previous = this.steps.at(-1);
    const step = {
      body: { kind: 'cordon', ...subject, detail: '' },
      after: previous ? [previous] : this.after,
    } as const;
    this.steps.push(step);
    this.gate[0] = step;
    return this.gate;
  }
}

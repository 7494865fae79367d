import type { ObservedNode } from '../../model/observed.js';
import { fullName, type Impact, type Pod, type Resources, type Taint, type Toleration } from '../../model/workload.js';

export type SchedulingTarget = Pick<ObservedNode, 'name' | 'labels' | 'taints' | 'allocatable'>;

interface Room extends SchedulingTarget {
  readonly free: Record<string, number>;
}

/** Whether pods fit elsewhere by requests, taints and node selectors. Affinity and spread are the scheduler's to judge. */
export class Scheduler {
  private readonly rooms: readonly Room[];

  constructor(targets: readonly SchedulingTarget[], podsOn: ReadonlyMap<string | undefined, readonly Pod[]>) {
    this.rooms = targets.map((target) => {
      const room = { ...target, free: { ...target.allocatable } };
      for (const pod of podsOn.get(target.name) ?? []) if (!pod.finished) occupy(room, pod);
      return room;
    });
  }

  /** Takes room for each pod, the largest first, and returns those that found none. */
  place(pods: readonly Pod[]): Impact['unplaceable'] {
    const larger = (name: string, a: Pod, b: Pod): number => (b.requests[name] ?? 0) - (a.requests[name] ?? 0);
    const bySize = [...pods].sort((a, b) => larger('memory', a, b) || larger('cpu', a, b));
    return bySize.flatMap((pod) => {
      const selected = this.rooms.filter(({ labels }) =>
        Object.entries(pod.nodeSelector).every(([key, value]) => labels[key] === value),
      );
      const tolerated = selected.filter(({ taints }) => taints.every((taint) => admits(taint, pod.tolerations)));
      const room = tolerated.find((each) => shortagesOf(each, pod).length === 0);
      if (room) {
        occupy(room, pod);
        return [];
      }
      return [{ pod: fullName(pod), why: explain(pod, this.rooms, selected, tolerated) }];
    });
  }
}

function explain(pod: Pod, all: readonly Room[], selected: readonly Room[], tolerated: readonly Room[]): string {
  if (all.length === 0) return 'no other node is ready';
  if (selected.length === 0) return 'no other node matches its node selector';
  if (tolerated.length === 0) return 'the other nodes have taints that it does not tolerate';
  const shortages = new Set(tolerated.flatMap((room) => shortagesOf(room, pod)));
  return `not enough ${[...shortages].join(' or ')}`;
}

function needsOf(pod: Pod): Resources {
  return { ...pod.requests, pods: 1 };
}

function shortagesOf({ free }: Room, pod: Pod): string[] {
  return Object.entries(needsOf(pod)).flatMap(([name, amount]) =>
    amount > 0 && amount > (free[name] ?? 0) ? [name] : [],
  );
}

function occupy({ free }: Room, pod: Pod): void {
  for (const [name, amount] of Object.entries(needsOf(pod))) free[name] = (free[name] ?? 0) - amount;
}

function admits(taint: Taint, tolerations: readonly Toleration[]): boolean {
  const matches = ({ key, operator, value, effect }: Toleration): boolean =>
    (!effect || effect === taint.effect) &&
    (!key || key === taint.key) &&
    (operator === 'Exists' || (value ?? '') === (taint.value ?? ''));
  return taint.effect === 'PreferNoSchedule' || tolerations.some(matches);
}

import { traitsOf } from '../../model/step-traits.js';
import type { PendingStep, PlanBuilder } from '../builder.js';
import { type Inventory, isWorking } from '../inventory/match-hosts.js';
import { apiEndpoint, type PlanInput } from '../plan-input.js';
import { ImageSteps } from './image-steps.js';
import { imagesOn } from './registry-contents.js';
import { listCopies } from './registry-copies.js';
import { RegistrySteps, startsServing } from './registry-steps.js';

/**
 * The last pass over every plan of a cluster that has a registry. A step that starts containers follows the registry,
 * which is started or moved for it, and a wipe follows the copy of its host's images.
 */
export function putRegistryFirst(builder: PlanBuilder, input: PlanInput, inventory: Inventory): void {
  const { registry, identity } = input.record;
  if (!registry || !identity || builder.steps.some(({ body }) => body.kind === 'dissolve')) return;
  const startsContainers = ({ body }: PendingStep): boolean =>
    // haproxy is only reloaded.
    body.kind === 'balancer' ? apiEndpoint(input).kind === 'lvscare' : traitsOf(body).startsContainers === true;
  const holders = inventory.entries.filter((entry) => Object.keys(imagesOn(entry)).length > 0);
  const wipesImages = ({ body }: PendingStep): boolean =>
    body.kind === 'ssh-cleanup' && holders.some(({ address }) => address === body.host);
  if (!builder.steps.some((step) => startsContainers(step) || wipesImages(step))) return;

  builder.addFirst(() => serveRegistry(builder, input, inventory));
  const copies = listCopies(builder);
  const pointed = new Map<string, PendingStep>();
  const seen = new Set<PendingStep>();
  let serving: PendingStep | undefined;
  for (const step of builder.steps) {
    const { host, kind } = step.body;
    seen.add(step);
    if (startsServing(step)) serving = step;
    else if (kind === 'point-registry') pointed.set(host, step);
    // Its images may be had elsewhere, and it proves that itself, so a registry that fails does not stop a recovery.
    else if (startsContainers(step)) builder.followEvenIfFailed(step, [serving, pointed.get(host)]);
    else if (wipesImages(step)) {
      const saved = copies.filter((copy) => copy.from === host && seen.has(copy.step)).map((copy) => copy.step);
      builder.follow(step, [saved, host === registry.address ? serving : undefined]);
    }
  }
}

/** Starts the registry, or moves it to a host that the plan so far does not take out. It needs no API. */
export function serveRegistry(builder: PlanBuilder, input: PlanInput, { entries }: Inventory): void {
  const leaving = new Set(
    builder.steps.flatMap(({ body }) => (traitsOf(body).membership === 'leaves' ? body.host : [])),
  );
  const staying = entries.filter(isWorking).filter(({ address }) => !leaving.has(address));
  new RegistrySteps(builder, input, staying, new ImageSteps(builder, input.images?.current)).serve({ leaving });
}

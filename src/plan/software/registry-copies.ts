import { listLacking } from '../../model/registry.js';
import type { StepOf, StepTarget } from '../../model/step.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import { type MatchedHost, matchHosts } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { imagesOn } from './registry-contents.js';

type Copy = Pick<StepOf<'copy-images'>, 'from' | 'host'> & { readonly step: PendingStep };

export function listCopies({ steps }: PlanBuilder): Copy[] {
  return steps.flatMap((step) => (step.body.kind === 'copy-images' ? { ...step.body, step } : []));
}

/** The steps that copy container images from one host's registry to another's. */
export class RegistryCopies {
  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
  ) {}

  /**
   * Gives the registry that is to serve the images of every other host, whether that one stays or not. With
   * `mayReplace`, the host that has served so far has the last word on a tag that both have.
   */
  collect(holder: MatchedHost, target: StepTarget, mayReplace: boolean, after: Dependencies): Dependencies {
    const { record, request } = this.input;
    const sources = matchHosts(this.input).entries.filter(
      ({ address, recorded }) => recorded && address !== holder.address && !request.force?.includes(address),
    );
    let last: Dependencies = [];
    for (const source of sources) {
      const replaces = mayReplace && source.address === record.registry?.address;
      const lacking = listLacking(imagesOn(source), imagesOn(holder), replaces);
      // Two copies at once might write the same blob.
      const step = this.add(source, lacking, target, replaces, [after, last]);
      if (step) last = [step];
    }
    return last;
  }

  /** Gives a standby all that the serving registry will have once it has collected. `has` is what it has by then. */
  share(holder: MatchedHost, has: MatchedHost | undefined, target: StepTarget, after: Dependencies): void {
    const collected = listCopies(this.builder).filter(({ host }) => host === holder.address);
    const sources = matchHosts(this.input).entries.filter((each) =>
      collected.some(({ from }) => from === each.address),
    );
    const lacking = [holder, ...sources].flatMap((source) =>
      listLacking(imagesOn(source), has ? imagesOn(has) : {}, true),
    );
    this.add(holder, [...new Set(lacking)], target, true, [after, collected.map(({ step }) => step)]);
  }

  private add(
    source: MatchedHost,
    names: readonly string[],
    target: StepTarget,
    replaces: boolean,
    after: Dependencies,
  ): PendingStep | undefined {
    const from = source.address;
    if (names.length === 0 || listCopies(this.builder).some((copy) => copy.host === target.host && copy.from === from))
      return undefined;
    const { supplied } = this.input.record.registry ?? {};
    const pushed = supplied ? names.filter((name) => !supplied.includes(name)) : [];
    const detail = `from ${source.name}: ${pushed.length > 0 ? formatList(pushed, 3) : 'any that it lacks'}`;
    return this.builder.add({ kind: 'copy-images', from, replaces, ...target, detail }, after);
  }
}

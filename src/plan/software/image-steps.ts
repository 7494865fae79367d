import { systemImages } from '../../model/image.js';
import type { InstalledImages } from '../../model/record.js';
import type { StepOf, StepTarget } from '../../model/step.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import type { MatchedHost, WorkingHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

export interface UploadOptions {
  readonly checks?: boolean;
  readonly after?: Dependencies;
}

type Filling = Pick<StepOf<'registry'>, 'nodeAddress' | 'detail' | 'standby' | 'older'>;

/** The steps that put cluster images on a host. Joins, upgrades and restores all use them. */
export class ImageSteps {
  /** The rootfs and patch images. */
  readonly system: readonly string[];
  private readonly uploads = new Map<string, PendingStep>();

  constructor(
    private readonly builder: PlanBuilder,
    private readonly images: InstalledImages | undefined,
  ) {
    this.system = images ? systemImages(images) : [];
  }

  /** A host gets the images once in a plan. With `checks`, the rootfs image's check hook runs there too. */
  upload(target: StepTarget, { checks = false, after = [] }: UploadOptions = {}): PendingStep {
    const body = { kind: 'upload', images: this.system, checks, ...target, detail: formatList(this.system) } as const;
    const step = this.uploads.get(target.host) ?? this.builder.add(body, after);
    this.uploads.set(target.host, step);
    return step;
  }

  fillRegistry(target: StepTarget, filling: Filling, after: Dependencies): PendingStep {
    const applications = this.images?.applications ?? [];
    return this.builder.add({ kind: 'registry', images: this.system, applications, ...filling, ...target }, after);
  }

  install(target: StepTarget, runsHooks: boolean, after: Dependencies): PendingStep {
    const detail = runsHooks ? "run the image's init hooks" : 'it keeps its own runtime and kubeadm';
    return this.builder.add({ kind: 'install', images: this.system, runsHooks, ...target, detail }, after);
  }

  runCommands(target: StepTarget, runs: readonly string[], after: Dependencies): PendingStep {
    const body = { kind: 'image-commands', images: this.system, runs, ...target } as const;
    return this.builder.add({ ...body, detail: "run the images' CMD" }, after);
  }
}

/** A host that somebody else has prepared keeps what it has, since the image's clean hooks would take it away. */
export function needsSoftware({ facts, recorded }: MatchedHost): boolean {
  const { kubeadm, kubelet, hasImages } = facts?.joinFacts ?? {};
  return !kubeadm || !kubelet || hasImages === true || recorded?.uninstall !== undefined;
}

/** The system images whose commands have not run on a host. An upgrade replaces the rootfs without running them again. */
export function missingImages({ recorded }: WorkingHost, { images }: PlanInput): string[] {
  if (!images || recorded.phase !== 'joined') return [];
  const { rootfs, superseded = [] } = images.current;
  const has = recorded.images ?? [];
  const hasRootfs = has.some((reference) => superseded.includes(reference));
  return systemImages(images.current).filter(
    (reference) => !has.includes(reference) && !(hasRootfs && reference === rootfs?.reference),
  );
}

/** An application that is to run again counts as not installed. */
export function installedApplications({ record, request }: PlanInput): string[] {
  const installed = (record.identity && record.images?.applications) ?? [];
  const rerun = request.kind === 'clusterfile' ? request.rerun : undefined;
  return installed.filter((reference) => !rerun?.includes(reference));
}

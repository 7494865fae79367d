import { patchesDir } from '../../model/kubeadm.js';
import type { HostRecord } from '../../model/record.js';
import {
  type Component,
  type FileWork,
  isOnMasters,
  type PartStatus,
  type SettingChange,
} from '../../model/rollout.js';
import type { Blocked, StepTarget } from '../../model/step.js';
import { sortBy } from '../../util/group.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import { hasLostData } from '../inventory/host-state.js';
import { isMaster, type MatchedHost, stepTarget } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { changedComponents, COMPONENTS, describeChange, listChanges, sharedDocuments } from './config-diff.js';
import { checkRemovedFiles, describeFiles, findFileWork } from './files.js';
import { listGroupChanges, needsGroupKubelet } from './group.js';
import { checkFiles, listNewFiles } from './named-files.js';
import { planRolling } from './rolling.js';

/** These are written over SSH. kube-proxy's configuration is in the cluster. */
export const ON_THE_HOST: readonly Component[] = ['etcd', 'control-plane', 'kubelet'];

/**
 * Gives the hosts the Clusterfile's documents. The cluster stores them last, so a change that a host does not survive
 * never reaches the ConfigMaps or the record.
 */
export class Reconfiguration {
  private readonly changed: readonly Component[];
  /** Whether the hosts that an earlier run has updated got these same documents. */
  private readonly resumes: boolean;
  private readonly shown = new Set<Component>();

  constructor(private readonly input: PlanInput) {
    const { documents, pendingDocuments } = input.record;
    const wanted = sharedDocuments(input.desired);
    this.changed = documents ? changedComponents(documents, wanted) : [];
    this.resumes = pendingDocuments !== undefined && changedComponents(pendingDocuments, wanted).length === 0;
  }

  /** Whether the cluster's stored configuration is to be written. */
  get uploads(): boolean {
    return this.changed.length > 0 || this.input.record.pendingDocuments !== undefined;
  }

  dueOn(entry: MatchedHost): Component[] {
    const { recorded: host } = entry;
    const due = host ? listDue(this.resumes ? host : { ...host, updated: [] }, this.changed) : [];
    return needsGroupKubelet(entry, this.input)
      ? COMPONENTS.filter((component) => component === 'kubelet' || due.includes(component))
      : due;
  }

  /** A host's files change together with its configuration, since either may need the other. */
  filesOn(entry: MatchedHost): FileWork | undefined {
    const work = findFileWork(entry, this.input);
    if (!work || work.restarts.length > 0 || entry.facts?.unconfirmedRestarts) return work;
    return this.dueOn(entry).some((component) => ON_THE_HOST.includes(component)) ? work : undefined;
  }

  touches(entry: MatchedHost): boolean {
    return this.dueOn(entry).length > 0 || this.filesOn(entry) !== undefined;
  }

  /** A part that is down, and whose configuration is about to be replaced. Restarting it costs nothing. */
  isBroken(entry: MatchedHost): boolean {
    const due = this.dueOn(entry);
    const restarts = this.filesOn(entry)?.restarts;
    const parts = this.input.observed.rollout?.get(entry.address)?.parts ?? [];
    return !hasLostData(entry) && parts.some((status) => !status.serving && isRewritten(status, due, restarts));
  }

  /** The hosts whose parts the plan must know of: those that are due, and with them every master. */
  listConcerned(staying: readonly MatchedHost[]): MatchedHost[] {
    const isDue = (entry: MatchedHost): boolean =>
      this.dueOn(entry).some((each) => each !== 'kube-proxy') || this.filesOn(entry) !== undefined;
    return staying.some(isDue) ? staying.filter((entry) => isDue(entry) || isMaster(entry)) : [];
  }

  listPaths(parts: readonly PartStatus[]): string[] {
    const { record, desired } = this.input;
    if (!record.documents) return [];
    return listNewFiles(record.documents, sharedDocuments(desired), parts).flatMap(({ hostPath }) => hostPath ?? []);
  }

  /** The files that the new documents name, or that leave the Clusterfile, and that a part would not find. */
  checkFiles(staying: readonly MatchedHost[]): Blocked[] {
    const { desired, record, observed } = this.input;
    const hasPatches = patchesDir(desired.kubeadm) !== undefined;
    return staying.flatMap((entry) => {
      const { address, name } = entry;
      const work = this.filesOn(entry);
      const removal = work && checkRemovedFiles(entry, work, this.input);
      if (removal) return { host: address, ...removal };
      const facts = observed.rollout?.get(address);
      if (!facts || !record.documents) return [];
      const written = work?.files.filter(({ change }) => change !== 'remove') ?? [];
      const missing = facts.missing.filter(
        (each) => !written.some(({ path }) => `${path}/`.startsWith(each.replace(/\/?$/, '/'))),
      );
      const files = listNewFiles(record.documents, sharedDocuments(desired), facts.parts);
      return checkFiles(name, files, { ...facts, missing }, hasPatches).map((problem) => ({
        host: address,
        ...problem,
      }));
    });
  }

  /** Returns what comes after it. */
  plan(builder: PlanBuilder, staying: readonly MatchedHost[], after: Dependencies): Dependencies {
    // A worker that is down already may be so for another reason, and must not hold the others up.
    const lagging = staying.filter((entry) => !isMaster(entry) && this.isBroken(entry));
    const hosts = staying.filter((entry) => !lagging.includes(entry));
    const restarted = this.planRestarts(builder, hosts, ON_THE_HOST, after);
    // kube-proxy reads a ConfigMap, which changes only when all else is known to work.
    const proxied = this.planRestarts(builder, hosts, ['kube-proxy'], restarted);
    const master = staying.find(isMaster);
    const stored = this.uploads && master ? [this.addUpload(builder, master, proxied)] : proxied;
    return [stored, lagging.map((entry) => this.addRestart(builder, entry, COMPONENTS, stored))];
  }

  /** Masters that are down go first, then one that a killed run was changing, so that we never have two down at once. */
  planRestarts(
    builder: PlanBuilder,
    hosts: readonly MatchedHost[],
    components: readonly Component[],
    after: Dependencies,
  ): Dependencies {
    const rank = (entry: MatchedHost): number => {
      const { outdated = [], updated = [] } = entry.recorded ?? {};
      return this.isBroken(entry) ? 0 : outdated.some((each) => !updated.includes(each)) ? 1 : 2;
    };
    return planRolling(this.input, sortBy(hosts, rank), {
      after,
      planHost: (entry, before) => this.addRestart(builder, entry, components, before),
    });
  }

  private addRestart(
    builder: PlanBuilder,
    entry: MatchedHost,
    among: readonly Component[],
    after: Dependencies,
  ): PendingStep | undefined {
    const components = this.dueOn(entry).filter((component) => among.includes(component));
    // They go with the pass that writes all that is on the host.
    const work = among.includes('kubelet') ? this.filesOn(entry) : undefined;
    if (components.length === 0 && !work) return undefined;
    // Each change is listed once, at the first host that gets it.
    const changes = [
      ...this.changesOf(components.filter((component) => !this.shown.has(component))),
      ...(components.includes('kubelet') ? listGroupChanges(entry, this.input) : []),
    ];
    for (const component of components) this.shown.add(component);
    const notes = [...changes.map(describeChange), ...describeFiles(work?.files ?? [], entry.facts)];
    const listing = { ...(changes.length > 0 && { changes }), ...(notes.length > 0 && { notes }) };
    const isCovered = (name: string): boolean => components.includes('control-plane') && name.startsWith('kube-');
    const restarted = new Set([...components, ...(work?.restarts.filter((name) => !isCovered(name)) ?? [])]);
    const detail = restarted.size > 0 ? `restart ${formatList([...restarted])}` : 'confirm its files';
    const body = { kind: 'reconfigure', components, ...work, detail, ...listing } as const;
    return builder.add({ ...body, ...this.stepTarget(entry) }, after);
  }

  private addUpload(builder: PlanBuilder, master: MatchedHost, after: Dependencies): PendingStep {
    const hosts = [...this.input.record.hosts.values()];
    const components = COMPONENTS.filter(
      (each) => this.changed.includes(each) || hosts.some(({ outdated }) => outdated?.includes(each)),
    );
    const notes = this.changesOf(components.filter((component) => !this.shown.has(component))).map(describeChange);
    const detail = 'store the configuration in the cluster';
    const body = { kind: 'upload-config', components, changes: this.changesOf(components), detail, notes } as const;
    return builder.add({ ...body, ...this.stepTarget(master) }, after);
  }

  /** A component that equals the stored documents is compared with the pending ones, which some hosts may have got. */
  private changesOf(components: readonly Component[]): SettingChange[] {
    const { record, desired } = this.input;
    return components.flatMap((component) => {
      const before = this.changed.includes(component) ? record.documents : record.pendingDocuments;
      return before ? listChanges(before, sharedDocuments(desired), [component]) : [];
    });
  }

  private stepTarget(entry: MatchedHost): StepTarget {
    if (this.changed.length > 0 || needsGroupKubelet(entry, this.input))
      return stepTarget(entry, 'its configuration changes');
    return stepTarget(entry, this.filesOn(entry) ? 'its files change' : 'gets the stored configuration');
  }
}

/** The components on a host that do not run with the pending documents yet. Those differ from the stored ones in `changed`. */
export function listDue({ role, outdated = [], updated = [] }: HostRecord, changed: readonly Component[]): Component[] {
  return COMPONENTS.filter((component) => {
    const concerns = changed.includes(component) && (!isOnMasters(component) || role === 'master');
    return (concerns || outdated.includes(component)) && !updated.includes(component);
  });
}

export function isRewritten(
  { part }: PartStatus,
  components: readonly Component[],
  restarts: readonly string[] = [],
): boolean {
  return restarts.includes(part) || components.includes(part === 'kubelet' || part === 'etcd' ? part : 'control-plane');
}

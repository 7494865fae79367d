import type { InspectedBundle } from '../model/bundle.js';
import type { DesiredCluster } from '../model/desired.js';
import type { Login } from '../model/login.js';
import { wantedAddons } from '../model/network.js';
import { isLoggedIn, type Observed, type ObserveScope, type ProbeFailure } from '../model/observed.js';
import { isInScope, type PlanRequest } from '../model/plan-request.js';
import { problemOf } from '../model/problem.js';
import { watchLeases } from '../observe/node-leases.js';
import { observe } from '../observe/observe.js';
import { observeRollout } from '../observe/rollout.js';
import { buildPlanInput, type GatheredInput } from '../plan/build-input.js';
import { isMaster, matchHosts } from '../plan/inventory/match-hosts.js';
import { leasesToWatch, observeScopeFor } from '../plan/inventory/observe-scope.js';
import { joinedHosts } from '../plan/rollout/certificates.js';
import { Reconfiguration } from '../plan/rollout/reconfigure.js';
import { newImages } from '../plan/software/choose-images.js';
import { findVipProber } from '../plan/vip/checks.js';
import { inspectImages } from './inspect-images.js';
import type { Session } from './session.js';

export interface GatherOptions {
  /** Whether to wait, for a host that is to be forced, until its lease is renewed or overdue. A dry run does not. */
  readonly waitsForLeases?: boolean;
  /** Asks the operator about a listed host that shows a new key. */
  readonly acceptsKey?: (address: string, key: string) => Promise<boolean>;
  /** Asks the operator for a login to a host that has refused ours. */
  readonly asksLogin?: (address: string, refused: Login, refusal: ProbeFailure) => Promise<Login | undefined>;
  readonly adjustScope?: (scope: ObserveScope) => ObserveScope;
}

export async function gatherPlanInput(
  session: Session,
  asked: PlanRequest,
  options: GatherOptions = {},
): Promise<GatheredInput> {
  const { desired, clients, targets, store } = session;
  const { waitsForLeases = false, adjustScope = (scope): ObserveScope => scope } = options;
  const observeFor = (request: PlanRequest): Promise<Observed> =>
    observe(clients, store.record, targets, adjustScope(observeScopeFor({ desired, record: store.record, request })));

  const { record: before } = store;
  let observed = await observeFor(asked);
  await session.coordinator.check(observed);
  if (store.record !== before) observed = await observeFor(asked);
  const trusted = await acceptKeys(session, asked, observed, options);
  const request = { ...asked, acceptedKeys: [...new Set([...(asked.acceptedKeys ?? []), ...trusted])] };
  if (trusted.length > 0) observed = await observeFor(request);
  while (await askForLogins(session, request, observed, options)) observed = await observeFor(request);
  pinNewHosts(session, observed);

  const known = { desired, record: store.record, request };
  if (waitsForLeases) observed = await watchLeases(clients, observed, leasesToWatch({ ...known, observed }));
  const bundle = ['observe', 'in-place'].includes(request.kind) ? undefined : await inspectBundle(desired);
  const input = buildPlanInput(
    { ...known, observed, bundle },
    await inspectImages(newImages(known), { ...known, observed }, session.images),
  );
  if (request.kind !== 'clusterfile') return input;
  const withVip = await withVipOccupant(input, session);
  return withAddonFacts(await withRolloutFacts(withVip, session, 'due'), session);
}

async function withVipOccupant(input: GatheredInput, { clients, targets }: Session): Promise<GatheredInput> {
  const { apiVip } = input.desired.settings;
  const prober = apiVip && findVipProber(input, matchHosts(input));
  if (!prober) return input;
  const mac = await (await clients.connect(targets.of(prober.address))).vip.findOccupant(apiVip.address);
  return mac ? { ...input, observed: { ...input.observed, vipOccupant: { mac, seenFrom: prober.name } } } : input;
}

async function withAddonFacts(input: GatheredInput, session: Session): Promise<GatheredInput> {
  if (wantedAddons(input.desired).length === 0) return input;
  const { observeAddons } = await import('./addons.js');
  return { ...input, observed: { ...input.observed, addons: await observeAddons(input, session) } };
}

/** Adds the status of the parts on the masters, or on the hosts that are due a new configuration. */
export async function withRolloutFacts(
  input: GatheredInput,
  { clients, targets }: Session,
  on: 'masters' | 'due',
): Promise<GatheredInput> {
  const reconfiguration = new Reconfiguration(input);
  const joined = joinedHosts(input).filter(({ access }) => access === 'logged-in');
  const hosts = on === 'masters' ? joined.filter(isMaster) : reconfiguration.listConcerned(joined);
  if (hosts.length === 0) return input;
  const addresses = hosts.map(({ address }) => address);
  const rollout = await observeRollout(clients, targets, addresses, (parts) => reconfiguration.listPaths(parts));
  return { ...input, observed: { ...input.observed, rollout } };
}

/** Returns the hosts whose new key the operator accepts. Until then, no credential is sent to such a host. */
async function acceptKeys(
  session: Session,
  request: PlanRequest,
  observed: Observed,
  options: GatherOptions,
): Promise<string[]> {
  const listed = new Set(session.desired.hosts.map(({ address }) => address));
  const trusted: string[] = [];
  for (const [address, probe] of observed.hosts) {
    if (isLoggedIn(probe) || probe.offeredKey === undefined) continue;
    const mayAsk = listed.has(address) && isInScope(request, address);
    if (
      request.acceptedKeys?.includes(address) ||
      (mayAsk && (await options.acceptsKey?.(address, probe.offeredKey)))
    ) {
      session.targets.accepted.set(address, probe.offeredKey);
      trusted.push(address);
    }
  }
  return trusted;
}

async function askForLogins(
  { targets }: Session,
  request: PlanRequest,
  observed: Observed,
  options: GatherOptions,
): Promise<boolean> {
  let hasNew = false;
  for (const [address, probe] of observed.hosts) {
    const isRefused = !isLoggedIn(probe) && (probe.failure === 'login-refused' || probe.failure === 'sudo-refused');
    if (!isRefused || request.force?.includes(address) || !isInScope(request, address)) continue;
    const login = await options.asksLogin?.(address, targets.of(address).logins[0] ?? {}, probe);
    if (login) targets.typed.set(address, login);
    hasNew ||= login !== undefined;
  }
  return hasNew;
}

/** A host's key is pinned from our first login, which may be long before the host is in the record. */
function pinNewHosts({ targets, store }: Session, observed: Observed): void {
  for (const [address, probe] of observed.hosts) {
    if (store.record.hosts.has(address)) targets.pins.delete(address);
    else if (isLoggedIn(probe)) targets.pins.set(address, probe.hostKey);
  }
}

async function inspectBundle({ settings }: DesiredCluster): Promise<InspectedBundle | undefined> {
  if (settings.install?.bundle === undefined) return undefined;
  const { readBundle } = await import('../download/bundle-file.js');
  return readBundle(settings.install.bundle).then(
    ({ contents }) => ({ contents }),
    (error: unknown) => ({ problem: problemOf(error) }),
  );
}

import type { Login } from '../model/login.js';
import { answered, type Live, type NoAnswer } from '../model/observed.js';
import type { Request } from '../model/plan-request.js';
import { settleLeases } from '../observe/node-leases.js';
import { type Focus, observe } from '../observe/observe.js';
import { observeRollout } from '../observe/rollout.js';
import { buildPlanInput, type Survey } from '../plan/build-input.js';
import { focusOf, leasesToWatch } from '../plan/inventory/observe-scope.js';
import { membersOf } from '../plan/rollout/certificates.js';
import { Reconfiguration } from '../plan/rollout/reconfigure.js';
import { isMaster } from '../plan/rollout/rolling.js';
import { newImages } from '../plan/software/choose-images.js';
import { inspectImages } from './images/inspect.js';
import type { Session } from './session.js';

export interface SurveyOptions {
  /** Whether to wait, for a host that is to be forced, until its lease is renewed or overdue. A dry run does not. */
  readonly settles?: boolean;
  /** Asks the operator about a listed host that shows a new key. */
  readonly acceptsKey?: (address: string, key: string) => Promise<boolean>;
  /** Asks the operator for a login to a host that has refused ours. */
  readonly asksLogin?: (address: string, refused: Login, refusal: NoAnswer) => Promise<Login | undefined>;
  readonly widen?: (focus: Focus) => Focus;
}

export async function survey(session: Session, asked: Request, options: SurveyOptions = {}): Promise<Survey> {
  const { desired, world, targets, store } = session;
  const { settles = false, widen = (focus): Focus => focus } = options;
  const look = (request: Request): Promise<Live> =>
    observe(world, store.record, targets, widen(focusOf({ desired, record: store.record, request })));

  let live = await look(asked);
  await session.team?.check(live);
  const trusted = await acceptKeys(session, asked, live, options);
  const request = { ...asked, accepted: [...new Set([...(asked.accepted ?? []), ...trusted])] };
  if (trusted.length > 0) live = await look(request);
  while (await askForLogins(session, request, live, options)) live = await look(request);
  pinNewcomers(session, live);

  const known = { desired, record: store.record, request };
  if (settles) live = await settleLeases(world, live, leasesToWatch({ ...known, live }));
  const input = buildPlanInput({ ...known, live }, await inspectImages(newImages(known), session, live));
  return request.only ? input : withRolloutFacts(input, session, 'due');
}

/** Adds how the parts are on the masters, or on the hosts that a new configuration is due on, if there are any. */
export async function withRolloutFacts(
  input: Survey,
  { world, targets }: Session,
  on: 'masters' | 'due',
): Promise<Survey> {
  const reconfiguration = new Reconfiguration(input);
  const members = membersOf(input).filter(({ presence }) => presence === 'here');
  const hosts = on === 'masters' ? members.filter(isMaster) : reconfiguration.listConcerned(members);
  if (hosts.length === 0) return input;
  const addresses = hosts.map(({ address }) => address);
  const rollout = await observeRollout(world, targets, addresses, (parts) => reconfiguration.listPaths(parts));
  return { ...input, live: { ...input.live, rollout } };
}

/** Until a new key is accepted, its host has been sent no credential. */
async function acceptKeys(session: Session, request: Request, live: Live, options: SurveyOptions): Promise<string[]> {
  const listed = new Set(session.desired.hosts.map(({ address }) => address));
  const trusted: string[] = [];
  for (const [address, sighting] of live.hosts) {
    if (answered(sighting) || sighting.offeredKey === undefined) continue;
    const mayAsk = listed.has(address) && (request.only?.includes(address) ?? true);
    if (request.accepted?.includes(address) || (mayAsk && (await options.acceptsKey?.(address, sighting.offeredKey)))) {
      session.targets.accepted.set(address, sighting.offeredKey);
      trusted.push(address);
    }
  }
  return trusted;
}

async function askForLogins(
  { targets }: Session,
  request: Request,
  live: Live,
  options: SurveyOptions,
): Promise<boolean> {
  let hasNew = false;
  for (const [address, sighting] of live.hosts) {
    const isRefused =
      !answered(sighting) && (sighting.failure === 'login-refused' || sighting.failure === 'sudo-refused');
    if (!isRefused || request.force?.includes(address) || request.only?.includes(address) === false) continue;
    const login = await options.asksLogin?.(address, targets.of(address).logins[0] ?? {}, sighting);
    if (login) targets.typed.set(address, login);
    hasNew ||= login !== undefined;
  }
  return hasNew;
}

/** A host's key is pinned from our first login, which may be long before the host is in the record. */
function pinNewcomers({ targets, store }: Session, live: Live): void {
  for (const [address, sighting] of live.hosts) {
    if (store.record.hosts.has(address)) targets.pins.delete(address);
    else if (answered(sighting)) targets.pins.set(address, sighting.hostKey);
  }
}

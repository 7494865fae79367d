import { answered, type Live, type NoAnswer } from '../model/live.js';
import type { Login } from '../model/login.js';
import { withChange, type RecordChange } from '../model/record.js';
import type { Request } from '../model/request.js';
import { settleLeases } from '../observe/leases.js';
import { observe, type Focus } from '../observe/observe.js';
import { focusOf } from '../plan/focus.js';
import { inEffect } from '../plan/in-effect.js';
import { refreshRecord } from '../plan/refresh.js';
import type { Situation } from '../plan/situation.js';
import { chooseImages } from './images/choose.js';
import type { Session } from './session.js';

/** A situation whose record already has what was `learned`, though nothing has been saved. */
export interface Survey extends Situation {
  readonly learned: RecordChange;
}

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

  if (settles) {
    const doubted = [...(request.force ?? []), ...request.accepted].filter((address) => {
      const sighting = live.hosts.get(address);
      return !answered(sighting) || sighting.facts.traces.length === 0;
    });
    live = await settleLeases(
      world,
      live,
      doubted.flatMap((address) => store.record.hosts.get(address)?.name ?? []),
    );
  }

  const learned = refreshRecord({ desired, record: store.record, live, request });
  const record = withChange(store.record, learned);
  const images = await chooseImages(session, live, request);
  return { desired: inEffect(desired, record, images?.current), record, live, request, images, learned };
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

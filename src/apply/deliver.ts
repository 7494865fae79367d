import type { Machine } from '../host/machine.js';
import type { RelayedFile } from '../host/relay.js';
import { messageOf } from '../model/problem.js';
import { sortBy } from '../util/group.js';
import { type Lender, Lenders, STALL_MS } from './lenders.js';
import type { StepContext } from './step-context.js';

/** Fewer bytes than this are sent sooner than a loan is arranged. */
const LEAST_BYTES = 8e6;
/** More would only share the lender's link, and finish later. */
const LOANS_AT_ONCE = 4;
/** Other hosts wait for a loan for as long as it would take at this speed, which is 20 Mbit/s. */
const SLOW_BYTES_PER_MS = 2500;

/** Files that a host lacks. */
export interface Delivery {
  readonly machine: Machine;
  readonly folder: string;
  /** Those that another host may have too. */
  readonly files: readonly RelayedFile[];
  /** The host deletes them in this step, or in the next. */
  readonly isTemporary?: boolean;
  /** Sends all that the host lacks from this machine, except those paths. It is called before anything is borrowed. */
  readonly upload: (except: ReadonlySet<string>, onProgress: () => void) => Promise<void>;
}

/** Gets files to a host. What several hosts of a run need crosses the operator's link once, and they pass it on. */
export async function deliver(delivery: Delivery, context: StepContext): Promise<void> {
  const { machine, folder, upload } = delivery;
  const { clock } = context.clients;
  // A file that a hook has edited on the lender spoils those after it, and is probably a small one.
  const files = sortBy(delivery.files, ({ size }) => -size);
  const [largest] = files;
  if (!largest || bytesOf(files) < LEAST_BYTES || context.session.desired.settings.relayFiles === false)
    return upload(new Set(), () => undefined);

  // Hosts differ in their architecture, and in small files that are rendered for each.
  const content = `${folder} ${largest.sha256}`;
  const lenders = context.lenders.get(content) ?? new Lenders(clock);
  context.lenders.set(content, lenders);
  const { name, host } = context.label;
  const address = context.record.hosts.get(host)?.nodeAddress ?? machine.shell.localAddress ?? host;
  const sums = new Map(files.map(({ path, sha256 }) => [path, sha256]));

  // A new cluster's first master goes first, since every other host waits for it in the end.
  await Promise.race([lenders.haveBegun, context.awaitTurn('to get the files')]);
  const transfer = await lenders.begin(() => context.progress('waiting for another host to pass its files on'));
  const { lender } = transfer;
  // The first host cannot go on while it lends files that it will delete, so it serves only one other.
  const self = { name, address, machine, sums, places: delivery.isTemporary && !lender ? 1 : LOANS_AT_ONCE };
  try {
    const lent = files.filter(({ path, sha256 }) => lender?.sums.get(path) === sha256);
    const onProgress = (): void => transfer.extend(STALL_MS);
    await upload(new Set(lent.map(({ path }) => path)), onProgress);
    if (lender) {
      transfer.extend(STALL_MS + bytesOf(lent) / SLOW_BYTES_PER_MS);
      const arrived = await borrow(lender, { ...delivery, files: lent }, context);
      if (!arrived.has(largest.path)) lenders.giveUp();
      if (arrived.size < lent.length) await upload(arrived, onProgress);
    }
    lenders.add(self);
  } finally {
    transfer.end();
  }
  if (delivery.isTemporary) await lenders.withdraw(self);
}

/** A failure costs only time, since this machine then sends what is missing. */
async function borrow(
  lender: Lender,
  { machine, folder, files }: Delivery,
  context: StepContext,
): Promise<Set<string>> {
  context.progress(`getting ${Math.ceil(bytesOf(files) / 1e6)} MB from ${lender.name}`);
  try {
    const loan = { folder, files, address: lender.address };
    const arrived = await machine.relay.borrow(lender.machine.relay, loan, context.clients.connectTimeoutMs);
    context.log(`Got ${arrived.size} of ${files.length} files from ${lender.name}.`);
    return arrived;
  } catch (error) {
    context.log(`Got no files from ${lender.name}. ${messageOf(error)}`);
    return new Set();
  }
}

function bytesOf(files: readonly RelayedFile[]): number {
  return files.reduce((sum, { size }) => sum + size, 0);
}

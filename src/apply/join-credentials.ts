import { randomBytes } from 'node:crypto';
import type { JoinOrder, Ticket } from '../host/kubeadm/input.js';
import { OperatorError } from '../model/problem.js';
import type { Session } from '../session/session.js';
import { waitOut } from '../util/clock.js';

/** A new controller manager takes about 20 s to lead after the old one has died. */
const SIGNING_MS = 120_000;

/** The join token and the uploaded certificates of one run: made when first needed, and deleted at its end. */
export class Tickets {
  private token?: Promise<Ticket>;
  private certificateKey?: Promise<string>;

  constructor(private readonly session: Session) {}

  async for(order: JoinOrder): Promise<Ticket> {
    const [ticket, certificateKey] = await Promise.all([
      (this.token ??= this.createToken()),
      order.host.role === 'master' ? (this.certificateKey ??= this.uploadCertificates(order)) : undefined,
    ]);
    return { ...ticket, certificateKey };
  }

  /** Goes by the record, so that it also deletes what a killed run left. */
  async revoke(): Promise<void> {
    const { store, world } = this.session;
    // A kubeadm that has outlived its connection still needs them.
    if (!store.record.issued || [...store.record.hosts.values()].some(({ phase }) => phase === 'joining')) return;
    await world.kube.tokens.revoke(store.record.issued === 'certificates');
    await store.change({ fields: { issued: undefined } });
  }

  private async createToken(): Promise<Ticket> {
    const { store, world } = this.session;
    await store.change({ fields: { issued: store.record.issued ?? 'tokens' } });
    const ticket = await world.kube.tokens.create();
    const isUnsigned = await waitOut(
      world.clock,
      SIGNING_MS,
      async () => !(await world.kube.tokens.isSigned(ticket.token)) || undefined,
    );
    if (!isUnsigned) return ticket;
    throw new OperatorError({
      code: 'token-unsigned',
      message: 'The cluster did not take up the join token.',
      next: 'See that a kube-controller-manager is running, and run the same command again.',
    });
  }

  private async uploadCertificates(order: JoinOrder): Promise<string> {
    const { store, world } = this.session;
    const key = randomBytes(32).toString('hex');
    await store.change({ fields: { issued: 'certificates' } });
    const { master } = await world.kube.access();
    const host = store.record.hosts.get(master.address) ?? order.host;
    await (await world.reach(master)).uploadCertificates({ ...order, host }, key);
    return key;
  }
}

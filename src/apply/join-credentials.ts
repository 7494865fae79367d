import { randomBytes } from 'node:crypto';
import type { JoinCredentials } from '../host/kubeadm/config.js';
import type { KubeadmInput } from '../host/kubeadm/input.js';
import { OperatorError } from '../model/problem.js';
import type { Session } from '../session/session.js';
import { pollUntilDone } from '../util/clock.js';

/**
 * A signed token shows that a controller manager is at work, without which no kubelet gets its certificate. A new one
 * takes about 20 s to become leader after the old one dies.
 */
const SIGNING_MS = 120_000;

/** The join token and the uploaded certificates of one run: made when first needed, and deleted at its end. */
export class JoinCredentialIssuer {
  private token?: Promise<JoinCredentials>;
  private certificateKey?: Promise<string>;
  /** Its kubeadm init has just seen the controller manager healthy, though that signs nothing for some seconds yet. */
  private readonly isNewCluster: boolean;

  constructor(private readonly session: Session) {
    this.isNewCluster = session.store.record.identity === undefined;
  }

  async for(input: KubeadmInput): Promise<JoinCredentials> {
    const [credentials, certificateKey] = await Promise.all([
      (this.token ??= this.createToken()),
      input.host.role === 'master' ? (this.certificateKey ??= this.uploadCertificates(input)) : undefined,
    ]);
    return { ...credentials, certificateKey };
  }

  /** Works from the record, so that it also deletes what a killed run left. */
  async revoke(): Promise<void> {
    const { store, clients } = this.session;
    // A kubeadm that is still running after we lost its connection needs them.
    if (!store.record.issued || [...store.record.hosts.values()].some(({ phase }) => phase === 'joining')) return;
    await clients.kube.tokens.revoke(store.record.issued === 'certificates');
    await store.change({ fields: { issued: undefined } });
  }

  private async createToken(): Promise<JoinCredentials> {
    const { store, clients } = this.session;
    await store.change({ fields: { issued: store.record.issued ?? 'tokens' } });
    const credentials = await clients.kube.tokens.create();
    if (this.isNewCluster) return credentials;
    const isUnsigned = await pollUntilDone(
      clients.clock,
      SIGNING_MS,
      async () => !(await clients.kube.tokens.isSigned(credentials.token)) || undefined,
    );
    if (!isUnsigned) return credentials;
    throw new OperatorError({
      code: 'token-unsigned',
      message: 'The cluster did not sign the join token.',
      next: 'Check that a kube-controller-manager is running, and run the same command again.',
    });
  }

  private async uploadCertificates(input: KubeadmInput): Promise<string> {
    const { store, clients } = this.session;
    const key = randomBytes(32).toString('hex');
    await store.change({ fields: { issued: 'certificates' } });
    const { master } = await clients.kube.access();
    const host = store.record.hosts.get(master.address) ?? input.host;
    await (await clients.connect(master)).uploadCertificates({ ...input, host }, key);
    return key;
  }
}

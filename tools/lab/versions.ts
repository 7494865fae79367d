import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Lab } from './lab.js';

const SOURCE = 11;
const PROGRAMS = '/opt/release';

/** An `upgrade.installCommand` for hosts that a release has been staged on. */
export const installCommand = `install ${PROGRAMS}/$MUSTER_VERSION/$MUSTER_COMPONENT /usr/bin/`;

/** The programs and images of another version of Kubernetes, for hosts that can download nothing. */
export class Release {
  private readonly folder = mkdtempSync(join(tmpdir(), 'muster-release-'));

  private constructor(readonly version: string) {}

  /** Copies them from a host of that version. */
  static async collect(kubernetes: string): Promise<Release> {
    const release = new Release(`v${kubernetes}`);
    const lab = await Lab.start({ kubernetes, name: 'release' });
    const save = (name: string, script: string) =>
      lab.sh(SOURCE, script, { stdout: { file: release.path(name) }, buffer: false });
    const images = (pattern: string) =>
      `ctr -n k8s.io images export - $(ctr -n k8s.io images ls -q | grep -E '${pattern}')`;
    try {
      await lab.on(SOURCE);
      await save('programs', 'tar -C /usr/bin -ch kubeadm kubelet');
      await save('node', images('/(kube-proxy|pause|coredns):'));
      await save('control-plane', images('/kube-(apiserver|controller-manager|scheduler):'));
    } finally {
      await lab.down();
    }
    return release;
  }

  /** Imports the images, and puts the programs where `installCommand` finds them. */
  async stage(lab: Lab, n: number, role: 'master' | 'worker'): Promise<void> {
    const programs = `${PROGRAMS}/${this.version}`;
    await lab.sh(n, `mkdir -p ${programs} && tar -C ${programs} -x`, { inputFile: this.path('programs') });
    for (const images of role === 'master' ? ['node', 'control-plane'] : ['node'])
      await lab.sh(n, 'ctr -n k8s.io images import -', { inputFile: this.path(images) });
  }

  discard(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  private path(name: string): string {
    return join(this.folder, `${name}.tar`);
  }
}

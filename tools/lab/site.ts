import { join } from 'node:path';

/** Like the names of namespaces and cgroups, this is machine-wide and gone after a reboot. */
export const labsDirectory = '/run/muster-lab';

/** Where one lab keeps its things. All follows from its name, so any process can find and remove them. */
export class Site {
  readonly directory: string;
  /** The operator's network namespace, which also holds the bridges. */
  readonly operator: string;

  constructor(readonly name: string) {
    if (!/^[a-z0-9][a-z0-9-]{0,39}$/.test(name)) {
      throw new Error(`A lab's name is up to 40 lower-case letters, digits and dashes, not "${name}".`);
    }
    this.directory = join(labsDirectory, name);
    this.operator = `muster.${name}`;
  }

  get record(): string {
    return join(this.directory, 'lab.json');
  }

  get key(): string {
    return join(this.directory, 'id_ed25519');
  }

  get disks(): string {
    return join(this.directory, 'disks');
  }

  get runcState(): string {
    return join(this.directory, 'runc');
  }

  get runc(): string[] {
    return ['runc', '--root', this.runcState];
  }

  /** The name of host n's container, network namespace and cgroups. */
  host(n: number): string {
    return `${this.operator}.h${checked(n)}`;
  }

  disk(n: number): string {
    return join(this.disks, `h${checked(n)}`);
  }
}

function checked(n: number): number {
  if (!Number.isInteger(n) || n < 2 || n > 254) throw new Error(`Hosts are numbered 2 to 254, not ${n}.`);
  return n;
}

import { join } from 'node:path';

/** Like the names of namespaces and cgroups, this is machine-wide and gone after a reboot. */
export const labsDirectory = '/run/muster-lab';

export const families = ['ipv4', 'ipv6'] as const;
export type Family = (typeof families)[number];

/** Each NIC is on a network of its own. The operator is number 1 on both. */
export type Nic = 0 | 1;

/** Where one lab keeps its things. All follows from its name, so any process can find and remove them. */
export class Site {
  readonly directory: string;
  /** The operator's network namespace, which also holds the bridges. */
  readonly operator: string;

  constructor(
    readonly name: string,
    readonly family: Family = 'ipv4',
  ) {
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

  get rebootPipe(): string {
    return join(this.directory, 'reboots');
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

  /** Both ranges are set aside for benchmarks, so no real host has these addresses. */
  address(n: number, nic: Nic = 0): string {
    if (this.family === 'ipv4') return `198.${18 + nic}.0.${n}`;
    return nic === 0 ? `2001:2::${n}` : `2001:2:0:${nic}::${n}`;
  }

  endpoint(n: number, port: number): string {
    return this.family === 'ipv4' ? `${this.address(n)}:${port}` : `[${this.address(n)}]:${port}`;
  }

  podRange(n: number): string {
    return this.family === 'ipv4' ? `100.64.${n}.0/24` : `fd00:100:64:${n}::/64`;
  }

  disk(n: number): string {
    return join(this.disks, `h${checked(n)}`);
  }
}

function checked(n: number): number {
  if (!Number.isInteger(n) || n < 2 || n > 254) throw new Error(`Hosts are numbered 2 to 254, not ${n}.`);
  return n;
}

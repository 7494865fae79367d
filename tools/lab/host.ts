import { execa } from 'execa';
import { hasDisk, installDisk } from './disk.js';
import { addSecondNic, inNamespace } from './network.js';
import { powerOff, powerOn, shutDown } from './power.js';
import { Site } from './site.js';

/** What differs between a container and a virtual machine. */
export interface Host {
  /** Boots from the disk it had, or from a fresh one, and waits for sshd. */
  powerOn(): Promise<void>;
  powerOff(): Promise<void>;
  shutDown(): Promise<void>;
  addNic(): Promise<void>;
  /** The command line on this machine that runs `command` as root on the host. */
  asRoot(command: string[]): string[];
  /** The firewall rules, as nft lists them. */
  ruleset(): Promise<string>;
}

/** What a fresh disk is made from. `mirror` is the URL that apt is to use. */
export type Installation = Readonly<{ rootfs: string; mirror?: string }>;

export function containerHost(
  site: Site,
  n: number,
  installation: Installation,
  { forwards }: { forwards: boolean },
): Host {
  return {
    async powerOn() {
      if (!hasDisk(site, n)) await installDisk(site, n, installation);
      await powerOn(site, n, forwards);
    },
    powerOff: () => powerOff(site, n),
    shutDown: () => shutDown(site, n),
    addNic: () => addSecondNic(site, n),
    asRoot: (command) => [...site.runc, 'exec', site.host(n), ...command],
    // This machine's nft reads them, since a stock host has none.
    ruleset: async () => (await execa`${inNamespace(site.host(n))} nft --stateless list ruleset`).stdout,
  };
}

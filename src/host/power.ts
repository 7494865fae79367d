import type { Boot } from '../model/upkeep.js';
import type { Log, Runner } from './exec/runner.js';
import { script } from './exec/script.js';

/** etcd gets 30 s to stop, and each other part of the control plane a few. */
export const SHUTDOWN_MS = 120_000;

/** Reboots a host, and tells one of its boots from the next. */
export class Power {
  constructor(private readonly runner: Runner) {}

  /** `withRequirement` also asks the distribution whether it needs a reboot, which can take seconds. */
  async inspectBoot(withRequirement = false): Promise<Boot> {
    const call = `print_boot${withRequirement ? ' && print_is_required' : ''}`;
    const [id = '', state, required] = (await this.runner.run('Inspection', script(['boot'], {}, call))).split('\n');
    return { id, isEnding: state === 'ending', isRebootRequired: required ? required === 'yes' : undefined };
  }

  /** Does nothing unless the host is still in that boot. It may also fail only because the host has gone down. */
  reboot(bootId: string, log: Log): Promise<void> {
    const body = script(['control-plane', 'boot'], { boot_id: bootId }, 'reboot_host');
    return this.runner.job('The reboot', body, SHUTDOWN_MS, log);
  }
}

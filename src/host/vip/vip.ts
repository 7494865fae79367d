import { type VipConfig, vipMark } from '../../model/vip.js';
import { formatEndpoint } from '../../util/address.js';
import type { Log, Runner } from '../exec/runner.js';
import { script } from '../exec/script.js';
import { INSTALL_MS } from '../release/installer.js';
import { keepalivedConfig, keepalivedUnit, type VipMaster } from './keepalived.js';

/** Runs keepalived on a master, under a unit and a configuration of our own. */
export class Vip {
  constructor(private readonly runner: Runner) {}

  /** A new list of masters is taken up without letting go of the address. */
  async configure(config: VipConfig, own: VipMaster, node: string, apiPort: number): Promise<void> {
    const check = script(['vip-check'], { server: formatEndpoint(config.address, apiPort), node }, 'check_master');
    const values = {
      setting: [config.address, config.interface].join(' '),
      keepalived_config: keepalivedConfig(config, own),
      unit: keepalivedUnit(config.address, own),
      check: `#!/usr/bin/env bash\n${check}`,
      summary: vipMark(config),
    };
    await this.runner.run('Configuring keepalived', script(['undo', 'vip'], values, 'configure_vip'));
  }

  async release(): Promise<void> {
    await this.runner.run('Stopping keepalived', script(['vip'], {}, 'stop_vip'));
  }

  /** Also uninstalls the packages that were installed for it. */
  remove(log: Log): Promise<void> {
    const remove = script(['undo', 'vip'], {}, 'remove_vip');
    return this.runner.job('Removing keepalived', remove, INSTALL_MS, log);
  }

  /** Why the API is not ready at the VIP, as seen from this host, or undefined if it is. */
  async whyNoAnswer(address: string, apiPort: number): Promise<string | undefined> {
    const ask = script(['vip-check'], { server: formatEndpoint(address, apiPort) }, 'ask /readyz --fail 2>&1 || true');
    return (await this.runner.run('Asking the API', ask)).trim() || undefined;
  }

  /** The hardware address of the machine that has this address, which must be on one of this host's subnets. */
  async findOccupant(address: string): Promise<string | undefined> {
    return (await this.runner.run('A probe', script(['vip'], { address }, 'find_occupant'))).trim() || undefined;
  }

  readLog(): Promise<string> {
    return this.runner.run('Reading the log', script(['vip'], {}, 'print_vip_log'));
  }
}

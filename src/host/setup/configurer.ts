import type { FirewallRules, HostSetup } from '../../model/host-setup.js';
import type { Log, Runner } from '../exec/runner.js';
import { script } from '../exec/script.js';
import { iptablesRules, richRules } from './firewall.js';

/** Turning swap off reads all of it back into memory. */
export const SETUP_MS = 600_000;

/** Changes a host's own settings, so that they survive a reboot and a removal can take them back. */
export class Configurer {
  constructor(private readonly runner: Runner) {}

  setUp(setup: HostSetup, log: Log): Promise<void> {
    const { modules, sysctls, turnsSwapOff } = setup;
    const values = { modules, sysctls, turns_swap_off: turnsSwapOff, summary: JSON.stringify(setup) };
    return this.runner.job('Setting the host up', script(['undo', 'setup'], values, 'set_up_host'), SETUP_MS, log);
  }

  /** A job, so that a lost connection never leaves firewalld between a reload and the return of the operator's rules. */
  configureFirewall(rules: FirewallRules, log: Log): Promise<void> {
    const values = {
      firewalls: rules.firewalls,
      ufw_ipv4: iptablesRules(rules, 'ipv4'),
      ufw_ipv6: iptablesRules(rules, 'ipv6'),
      rich_rules: richRules(rules),
      ranges: rules.ranges,
      summary: JSON.stringify(rules),
    };
    const configure = script(['undo', 'ufw', 'firewalld', 'firewall'], values, 'configure_firewalls');
    return this.runner.job('Configuring the firewall', configure, SETUP_MS, log);
  }
}

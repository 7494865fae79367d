import { execa } from 'execa';
import { OperatorError } from '../../model/problem.js';
import type { Route } from '../config/route.js';
import type { Approach, Connection, Surroundings, Transport } from '../connection.js';
import { onAbort } from '../deadline.js';
import { pauseBeforeRedial } from '../login/redial.js';
import { SystemConnection } from './connection.js';
import { type Dialling, startMaster } from './start-master.js';

/** SSH by the installed OpenSSH, which dials and logs in in one go. */
export class SystemTransport implements Transport {
  constructor(private readonly surroundings: Surroundings) {}

  approach(route: Route, bastion: Connection | undefined): Promise<Approach> {
    const through = bastion instanceof SystemConnection ? bastion : undefined;
    return Promise.resolve({
      logIn: (pinnedKey, closing) => this.logIn({ route, bastion: through, pinnedKey, patient: !!bastion }, closing),
      abandon: () => {},
    });
  }

  private async logIn(dialling: Dialling, closing: AbortSignal): Promise<Connection> {
    for (let attempt = 0, { patient } = dialling; ; attempt++, patient = true) {
      const outcome = await startMaster({ ...dialling, patient }, this.surroundings, closing);
      if ('master' in outcome) {
        const connection = new SystemConnection(dialling.route.address, outcome, this.surroundings);
        onAbort(
          connection.lost,
          onAbort(closing, () => connection.close()),
        );
        return connection;
      }
      if (!outcome.mayPass || !(await pauseBeforeRedial(attempt, closing))) throw outcome.error;
    }
  }
}

/** KnownHostsCommand, by which we learn a host's key, came with 8.5. */
export async function checkSshVersion(env: NodeJS.ProcessEnv): Promise<void> {
  const { stderr } = await execa('ssh', ['-V'], { env, extendEnv: false, reject: false, timeout: 30_000 });
  const [, major, minor] = /OpenSSH_(\d+)\.(\d+)/.exec(stderr) ?? [];
  if (Number(major) * 100 + Number(minor) >= 805) return;
  const message = `--ssh system needs OpenSSH 8.5 or later on PATH, and found ${major ? `${major}.${minor}` : 'none'}`;
  throw new OperatorError({ code: 'no-system-ssh', message, next: 'Install it, or use --ssh builtin.' });
}

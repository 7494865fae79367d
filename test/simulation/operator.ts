import type { Role } from '../../src/model/desired.js';
import type { RunEvent, RunOutcome } from '../../src/model/event.js';
import { OperatorError } from '../../src/model/problem.js';
import type { Plan } from '../../src/model/step.js';
import { renderPlan } from '../../src/ui/plan.js';
import { PLAIN } from '../../src/ui/terminal.js';
import { desiredCluster } from '../plan/desired.js';
import { Commands } from './commands.js';
import { addressOf } from './host.js';
import type { Referee } from './referee.js';
import { Run, type Mishap } from './run.js';
import type { Site } from './site.js';

export type Exit = RunOutcome | 'killed';

/** Keeps the Clusterfile, types commands, consents to every plan, and reads what muster says. */
export class Operator {
  readonly file = new Map<string, Role>();
  /** The last that was printed. */
  plan?: Plan;
  private readonly screen: (string | Plan)[] = [];

  constructor(
    private readonly site: Site,
    private readonly referee: Referee,
    private readonly failover?: { powerOffCommand: string },
  ) {}

  get transcript() {
    return this.screen.map((each) => (typeof each === 'string' ? each : renderPlan(each, PLAIN, Infinity))).join('\n');
  }

  /** The commands that the last plan's refusals suggest, in their order. */
  get advice() {
    return (this.plan?.blocked ?? []).flatMap(({ next }) =>
      [...next.matchAll(/muster ([^\n&(),]+)|add (--[a-z-]+)/g)]
        .map(([, command, flag]) => command?.trim() ?? `apply ${flag}`)
        .filter((command) => !/^(status|plan|import)|USER|HOST/.test(command)),
    );
  }

  desired(file = this.file) {
    const listings = [...file].map(([address, role]) => ({ address, role, password: this.site.at(address).password }));
    return desiredCluster(listings, { failover: { enabled: this.failover !== undefined, ...this.failover } });
  }

  /** `line` is what follows `muster`, and may name a host as `h3`. */
  async type(line: string, mishap?: Mishap): Promise<Exit> {
    const { site, referee } = this;
    const [, name, rest] = /^((?:node |etcd )?\S+)(.*)/.exec(line.replace(/\bh(\d)\b/g, (_, n) => addressOf(n)));
    const flags = rest.split(' --').map((part) => part.split(' '));
    const run = new Run(site, mishap);
    const args = Object.fromEntries(flags.map(([flag, ...values]) => [flag, values]));
    const commands = new Commands({ site, run, referee }, this, args);

    this.plan = undefined;
    this.note(`\n$ muster ${line}`);
    const exit = await Promise.race([commands[name]().catch(asExit), run.killed]);
    run.end();
    if (exit !== 'killed' && commands.session) site.pins = commands.session.targets.pins;
    this.note(`(${exit})`);
    return exit;
  }

  read(plan: Plan) {
    this.plan = plan;
    this.screen.push(plan);
    this.referee.announce(plan);
  }

  hear(event: RunEvent) {
    if (event.event === 'step-finished') this.note(`  ${event.id} ${event.outcome} ${event.problem?.message ?? ''}`);
    this.referee.onEvent(event);
  }

  note(text: string) {
    this.screen.push(text);
  }
}

function asExit(error: unknown): Exit {
  if (error instanceof OperatorError) return 'failed';
  throw error;
}

import type { Control } from '../../src/apply/carry-out.js';
import type { Session } from '../../src/apply/session.js';
import type { RunEvent, RunOutcome } from '../../src/model/event.js';
import { OperatorError } from '../../src/model/problem.js';
import { consentsNeeded } from '../../src/model/step-traits.js';
import { isRefused, type Plan } from '../../src/model/step.js';
import { renderPlan } from '../../src/ui/plan.js';
import { PLAIN } from '../../src/ui/terminal.js';
import { act, look } from '../../src/watch/round.js';
import { Clusterfile } from './clusterfile.js';
import { COMMANDS, parseCommandLine, type CommandLine } from './command-line.js';
import { fakeSession } from './fake-session.js';
import type { Referee } from './referee.js';
import { Run, type Mishap } from './run.js';
import type { Site } from './site.js';

export type Exit = RunOutcome | 'killed';

/** Keeps the Clusterfile, types commands, consents to every plan, and reads what muster says. */
export class Operator {
  readonly clusterfile: Clusterfile;
  /** The last that was printed. */
  plan?: Plan;
  private readonly screen: (string | Plan)[] = [];

  constructor(
    private readonly site: Site,
    private readonly referee: Referee,
    failover?: { powerOffCommand: string },
  ) {
    this.clusterfile = new Clusterfile(site, '/Clusterfile', failover);
  }

  get file() {
    return this.clusterfile.roles;
  }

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

  async type(text: string, mishap?: Mishap): Promise<Exit> {
    const { site, referee } = this;
    const line = parseCommandLine(text);
    const run = new Run(site, mishap);
    const desired = line.name === 'watch' ? site.record.applied : this.clusterfile.parse().cluster;
    if (!desired) return 'done';
    const session = fakeSession({ site, run, referee }, desired);
    referee.beginCommand(line, this.file);

    this.plan = undefined;
    this.note(`\n$ muster ${text}`);
    const emit = async (event) => (run.isDead ? new Promise<void>(() => {}) : this.hear(event));
    const control = { stopping: new AbortController().signal, emit };
    const work = line.name === 'watch' ? this.watch(session, control) : this.command(line, run, session, control);
    const exit = await Promise.race([work.catch(asExit), run.killed]);
    run.end();
    if (exit !== 'killed') site.pins = session.targets.pins;
    if (exit !== 'killed' && line.name === 'apply' && this.plan && !isRefused(this.plan))
      for (const { address, name, failure } of site.record.hosts.values())
        referee.require(!failure || this.file.has(address), 'no failure outlives its host', name);
    this.note(`(${exit})`);
    return exit;
  }

  private async command(line: CommandLine, run: Run, session: Session, control: Control) {
    const { clusterfile } = this;
    const { outcome } = await COMMANDS[line.name](
      {
        known: { record: session.store.record, desired: session.desired, file: clusterfile.path, warnings: [] },
        session,
        author: { who: 'ann@laptop', folder: 'ann' },
        mayChange: true,
        flags: { acceptNewHostKey: line.flags['accept-new-host-key'] },
        fillSecrets: async (desired) => desired,
        files: {
          read: async () => clusterfile.read(),
          write: (_, text) => run.call(() => clusterfile.write(text), { isLocal: true }),
          requireWritable: async () => {},
        },
        operator: {
          showPlan: (plan) => this.read(plan),
          confirm: async (plan) => (this.referee.consent(plan, line), consentsNeeded(plan)),
          supervise: (_, carryOut) => carryOut(control),
          say: (text) => this.note(text),
          warn: (text) => this.note(text),
        },
      },
      line,
    );
    return outcome;
  }

  /** One round. */
  private async watch(session: Session, control: Control): Promise<RunOutcome> {
    const { hasNews, chores } = await look(session);
    if (!hasNews && chores.length === 0) return 'done';
    const outcomes = await act(session, chores, { ...control, announce: (plan) => this.read(plan), note() {} });
    return [...outcomes.values()].find((outcome) => outcome !== 'done') ?? 'done';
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

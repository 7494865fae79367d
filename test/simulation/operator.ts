import type { RunHooks } from '../../src/apply/run-plan.js';
import type { CommandContext } from '../../src/commands/context.js';
import { formatText, type Text } from '../../src/model/advice.js';
import type { DesiredCluster } from '../../src/model/desired.js';
import type { RunOutcome } from '../../src/model/event.js';
import { OperatorError } from '../../src/model/problem.js';
import type { Status } from '../../src/model/status.js';
import { consentsNeeded } from '../../src/model/step-traits.js';
import type { Blocked, Plan } from '../../src/model/step.js';
import { type ConnectionOptions, openSession, type Session } from '../../src/session/session.js';
import type { Backup } from '../../src/state/backup.js';
import { observeRound, runTasks } from '../../src/watch/round.js';
import { nextLines } from './advice.js';
import { Clusterfile } from './clusterfile.js';
import { COMMANDS, parseCommandLine } from './command-line.js';
import { fakeConnections } from './fakes/connections.js';
import { type Fault, Run } from './fakes/run.js';
import { StateFolder } from './fakes/state-folder.js';
import type { Site } from './model/site.js';
import type { Command, Exit, Referee } from './referee.js';

const CONNECTION = { parallel: 4 } as ConnectionOptions;

/** Has a Clusterfile and a state folder, types commands, agrees to every plan, and reads what muster says. */
export class Operator {
  readonly clusterfile: Clusterfile;
  readonly folder: StateFolder;
  /** The hosts that their file has listed at any command. */
  readonly everListed = new Set<string>();
  /** The last of each. */
  plan?: Plan;
  status?: Status;
  backup?: Backup;
  /** Why steps of the last plan were refused while it ran. */
  stepRefusals: Blocked[] = [];
  /** How many steps of the last plan are done. */
  stepsDone = 0;
  private lastTyped = '';

  constructor(
    private readonly name: string,
    private readonly site: Site,
    private readonly referee: Referee,
    private readonly transcript: (string | Plan)[],
    failover?: { powerOffCommand: string },
  ) {
    this.clusterfile = new Clusterfile(site, `/home/${name}/Clusterfile`, failover);
    this.folder = new StateFolder(name);
  }

  get file() {
    return this.clusterfile.roles;
  }

  /** The commands that the last plan's refusals suggest, in their order. */
  get advice() {
    return (this.plan?.blocked ?? []).flatMap((blocked) => nextLines(blocked, this.lastTyped));
  }

  /** Types a command, and waits for its end. */
  async type(text: string, fault?: Fault): Promise<Exit> {
    const exit = this.start(text, fault);
    const hasEnded = await this.site.runUntilDone(exit);
    this.referee.require(4)(hasEnded, `${text} waits for something that can never come`);
    return hasEnded ? exit : 'killed';
  }

  async start(text: string, fault?: Fault): Promise<Exit> {
    const { site } = this;
    const line = parseCommandLine(text);
    if (line.name === 'etcd restore' && !this.backup) return 'failed';
    const run = new Run(site, fault);
    const command = this.referee.follow({ site, run, line, operator: this, listed: new Map(this.file) });
    for (const address of this.file.keys()) this.everListed.add(address);

    this.plan = undefined;
    this.stepRefusals = [];
    this.stepsDone = 0;
    this.lastTyped = text;
    this.note(`\n${this.name}$ muster ${text}`);
    const work = (line.name === 'watch' ? this.watch(command) : this.runCommand(command)).catch((error) => {
      if (!(error instanceof OperatorError)) throw error;
      this.say(command, `${error.message} ${formatText(error.problem.next)}`);
      return 'failed' as const;
    });
    const exit = await Promise.race([work, run.killed]);
    run.end();
    for (const address of this.file.keys()) this.everListed.add(address);
    command.report('end', exit);
    this.note(`(${exit})`);
    return exit;
  }

  note(text: string) {
    this.transcript.push(text);
  }

  private runCommand(command: Command) {
    const { line } = command;
    const desired = this.clusterfile.parse().cluster;
    return this.withSession(command, desired, !line.isReadOnly, async (session) => {
      const { outcome } = await COMMANDS[line.name](this.contextOf(command, session), line, command);
      return outcome ?? 'done';
    });
  }

  /** One round. */
  private async watch(command: Command): Promise<RunOutcome> {
    const { applied } = this.folder.record;
    if (!applied) return 'done';
    const { failuresChanged, tasks } = await this.withSession(command, applied, false, (session) =>
      observeRound(session, this.folder.id),
    );
    if (!failuresChanged && tasks.length === 0) return 'done';
    const hooks = {
      ...this.hooksOf(command),
      folderId: this.folder.id,
      announce: (plan: Plan) => this.read(command, plan),
      note: (text: Text) => this.say(command, text),
    };
    const outcomes = await this.withSession(command, applied, true, (session) => runTasks(session, tasks, hooks));
    return [...outcomes.values()].find((outcome) => outcome !== 'done') ?? 'done';
  }

  private async withSession<Result>(
    command: Command,
    desired: DesiredCluster,
    writes: boolean,
    work: (session: Session) => Promise<Result>,
  ) {
    const session = await openSession(
      this.folder.openFor(command),
      { desired, record: this.folder.record },
      {
        connection: CONNECTION,
        connect: async (_, pins, record) => fakeConnections(command, pins, record),
        writer: writes ? { who: this.name, command: command.line.name } : undefined,
        note: (text) => this.say(command, text),
      },
    );
    command.report('begin');
    return work(session).finally(() => session.close());
  }

  private contextOf(command: Command, session: Session): CommandContext {
    const { clusterfile, name } = this;
    const { line, run } = command;
    return {
      cluster: { record: session.store.record, desired: session.desired, file: clusterfile.path, warnings: [] },
      session,
      author: { who: name, folder: name },
      mayChange: !line.isReadOnly,
      flags: {
        acceptNewHostKey: line.flags['accept-new-host-key'],
        waitForReplacements: !('no-wait-for-replacements' in line.flags),
      },
      fillSecrets: async (desired) => desired,
      files: {
        read: async () => clusterfile.read(),
        write: (_, text) => run.call(() => (command.report('editFile'), clusterfile.write(text)), { isLocal: true }),
        requireWritable: async () => {},
      },
      operator: {
        showPlan: (plan) => this.read(command, plan),
        confirm: async (plan) => (command.report('consent', plan), consentsNeeded(plan)),
        supervise: (_, runPlan) => runPlan(this.hooksOf(command)),
        say: (text) => this.say(command, text),
        warn: (text) => this.say(command, text),
      },
    };
  }

  private hooksOf(command: Command): RunHooks {
    const { run } = command;
    const emit: RunHooks['emit'] = async (event) => {
      if (run.isDead) return new Promise(() => {});
      if (event.event === 'step-started') run.onStep(event.kind);
      if (event.event === 'step-finished') this.note(`  ${event.id} ${event.outcome} ${event.problem?.message ?? ''}`);
      if (event.event === 'step-finished' && event.outcome === 'blocked')
        this.stepRefusals.push({ host: event.host, ...event.problem });
      if (event.event === 'step-finished' && event.outcome === 'done') this.stepsDone++;
      const isAbout = ({ id, kind, host }) =>
        'id' in event && id === event.id && kind === event.kind && host === event.host;
      command.report('event', event, this.plan?.steps.find(isAbout));
    };
    return { stopping: new AbortController().signal, emit };
  }

  private read(command: Command, plan: Plan) {
    this.transcript.push((this.plan = plan));
    command.report('plan', plan);
  }

  private say(command: Command, text: Text) {
    this.note(formatText(text));
    command.report('output', text);
  }
}

import type { Role } from '../../src/model/desired.js';
import type { RunEvent, RunOutcome } from '../../src/model/event.js';
import type { ClusterRecord } from '../../src/model/record.js';
import type { Status } from '../../src/model/status.js';
import type { Plan, Step } from '../../src/model/step.js';
import type { WipeScope } from '../../src/model/wipe.js';
import type { CommandLine } from './command-line.js';
import type { Run } from './fakes/run.js';
import type { Node } from './model/cluster.js';
import type { Host } from './model/host.js';
import type { Settings } from './model/settings.js';
import type { Site } from './model/site.js';
import type { Operator } from './operator.js';
import { PROMISES } from './promises/index.js';

export type Exit = RunOutcome | 'killed';

/** What is reported to the referee during a command. An effect is reported just before it happens. */
export interface Hooks {
  /** It holds the lock, if it needs one, and has the newest record. */
  begin(): void;
  plan(plan: Plan): void;
  /** The operator agrees to the plan. */
  consent(plan: Plan): void;
  event(event: RunEvent, step?: Step): void;
  /** Anything that the operator is shown. */
  output(value: unknown): void;
  status(status: Status): void;
  login(host: Host): void;
  /** Any change to a host or to the cluster. The next few hooks add detail for some changes. */
  change(what: string, host?: Host): void;
  wipe(host: Host, scope: WipeScope): void;
  reconfigure(host: Host, settings: Settings): void;
  removeMember(id: string): void;
  observeEtcd(): void;
  /** A write to a lock, or to the cluster's copy of the record. */
  lock(): void;
  save(before: ClusterRecord, after: ClusterRecord): void;
  editFile(): void;
  end(exit: Exit): void;
}

/** One run of muster, as the fakes and the referee see it. */
export interface Command {
  readonly site: Site;
  readonly run: Run;
  readonly line: CommandLine;
  readonly operator: Operator;
  /** The Clusterfile's hosts when it began. */
  readonly listed: ReadonlyMap<string, Role>;
  report<Name extends keyof Hooks>(name: Name, ...details: Parameters<Hooks[Name]>): void;
}

export type Require = (holds: unknown, violation: string) => void;

export interface PromiseCheck {
  readonly number: number;
  readonly name: string;
  /** Returns what checks one command. */
  check(command: Command, require: Require, memory: Memory): Partial<Hooks>;
}

/** What the operators have said and done in earlier commands. Machines are known by their IDs. */
export class Memory {
  readonly joined = new Set<string>();
  readonly forgotten = new Set<string>();
  readonly confirmedOff = new Set<string>();
  readonly acceptedKeys = new Set<string>();
  /** By address, who has taken a host out with `node remove`. */
  readonly removedBy = new Map<string, Operator>();
  /** The labels of the hosts whose rebuild has begun, by address. */
  readonly labels = new Map<string, Node['labels']>();
  /** The hosts that an operator has been told are in maintenance, until they type a command that may end that. */
  readonly inMaintenance = new Set<Host>();
  /** When each host was last told to reboot, unless an operator has called that off. */
  readonly toldToReboot = new Map<Host, number>();
  /** The command that last changed the cluster. */
  writer?: Command;

  follow({ site, line, operator, listed }: Command): Partial<Hooks> {
    const recordedId = (address: string) => site.record.hosts.get(address)?.machineId;
    return {
      begin: () => {
        for (const address of line.flags['accept-new-host-key'] ?? []) {
          const { hostKey, machineId, formerId } = site.at(address);
          this.acceptedKeys.add(hostKey);
          // A disk that has joined is still the cluster's under a new ID, once the operator has accepted that.
          if (this.joined.has(formerId) && !line.isReadOnly) this.joined.add(machineId);
          // To accept a machine as a new one is to say that the old one is gone.
          if (formerId && !line.isReadOnly)
            for (const ids of [this.forgotten, this.confirmedOff]) ids.add(machineId).add(formerId);
        }
        const named = [line.words, ...Object.values(line.flags)].flat();
        const keepsMaintenance = /^node (reboot|maintenance)/.test(line.name) && !line.flags.end;
        for (const host of this.inMaintenance) {
          const isEnded = named.includes(host.address) || /^(reset|etcd re(cover|store))/.test(line.name);
          if (isEnded && !keepsMaintenance && !line.isReadOnly) this.inMaintenance.delete(host);
        }
        if (!['watch', 'status', 'node reboot'].includes(line.name)) this.toldToReboot.clear();
        for (const [address, remover] of this.removedBy)
          if (remover === operator || !listed.has(address)) this.removedBy.delete(address);
      },
      consent: ({ steps }) => {
        // To rebuild a host is to ask for it by name, as --rejoin does.
        const wanted = line.name === 'node rebuild' ? line.words : line.flags.rejoin;
        for (const address of wanted ?? []) this.removedBy.delete(address);
        for (const step of steps) {
          // A removal was from the cluster that now ends, and says nothing about the next one.
          if (step.kind === 'dissolve') this.removedBy.clear();
          if (step.kind === 'forget' && line.name === 'node forget') this.forgotten.add(recordedId(step.host));
          if (step.kind === 'confirm-loss' && step.grounds === 'off') this.confirmedOff.add(recordedId(step.host));
          if (step.kind === 'etcd-recover') for (const address of step.dead) this.confirmedOff.add(recordedId(address));
          if (step.kind === 'etcd-restore')
            for (const [address, phase] of Object.entries(step.fates))
              if (phase === 'forcing') this.confirmedOff.add(recordedId(address));
        }
      },
      event: (event) => {
        if (event.event !== 'step-finished' || event.outcome !== 'done') return;
        if (event.kind === 'begin-maintenance') this.inMaintenance.add(site.at(event.host));
        if (event.kind === 'uncordon') this.toldToReboot.delete(site.at(event.host));
      },
      change: (what, host) => {
        if (what === 'reboot') this.toldToReboot.set(host, site.now);
        if (what === 'power off') this.confirmedOff.add(recordedId(host.address));
        if (what !== 'join' && what !== 'restore etcd') return;
        this.confirmedOff.delete(host.machineId);
        this.forgotten.delete(host.machineId);
      },
      save: (before, after) => {
        for (const { address, phase, machineId } of after.hosts.values()) {
          const isJoining = phase === 'joining' && before.hosts.get(address)?.phase !== 'joining';
          if (isJoining || after.restore?.seed === address) this.joined.add(machineId);
        }
      },
      end: (exit) => {
        if (line.name === 'node remove' && exit === 'done' && !line.isReadOnly)
          this.removedBy.set(line.words[0], operator);
      },
    };
  }
}

/**
 * Checks each command against the promises, from the model's true state and never by the planner's own rules.
 * It notes what was broken instead of throwing, because a step would catch that.
 */
export class Referee {
  readonly broken: string[] = [];
  readonly memory = new Memory();

  require(number: number): Require {
    const { name } = PROMISES[number - 1];
    return (holds, violation) => void (holds || this.broken.push(`promise ${number}, ${name}: ${violation}`));
  }

  follow(facts: Omit<Command, 'report'>): Command {
    const command: Command = {
      ...facts,
      report(name, ...details) {
        for (const listener of listeners) (listener[name] as (...given: unknown[]) => void)?.(...details);
      },
    };
    const listeners = [
      this.memory.follow(command),
      ...PROMISES.map((promise) => promise.check(command, this.require(promise.number), this.memory)),
    ];
    return command;
  }
}

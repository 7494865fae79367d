import { parseArgs } from 'node:util';
import pLimit from 'p-limit';
import { script } from '../../host/exec/script.js';
import type { Machine } from '../../host/machine.js';
import { type SealosCall, SealosCalls } from '../../host/sealos-calls.js';
import { messageOf } from '../../model/problem.js';
import { type HostRecord, isInService } from '../../model/record.js';
import type { RunResult, Shell } from '../../model/shell.js';
import { parseEndpoint } from '../../util/address.js';
import { shellQuote } from '../../util/shell-quote.js';
import type { StepContext } from '../step-context.js';
import { dataFolderOf } from './folders.js';

type Work = (shell: Shell) => Promise<RunResult>;

/** As in sealos. */
const TIMEOUT_MS = 300_000;
const FLAGS = {
  roles: { type: 'string', short: 'r', multiple: true },
  ips: { type: 'string', multiple: true },
  cluster: { type: 'string', short: 'c' },
  debug: { type: 'boolean' },
} as const;

/**
 * Carries out the `sealos exec` and `sealos scp` that an application calls while `run` lasts. The master has no login
 * to the other hosts, so they go through our connections. `run` gets the folder that has the program.
 */
export async function answeringSealos(
  machine: Machine,
  context: StepContext,
  run: (programFolder: string) => Promise<void>,
): Promise<void> {
  const calls = new SealosCalls(machine, `${dataFolderOf(context.record)}/calls`);
  await calls.open();
  const ended = new AbortController();
  const answers: Promise<void>[] = [];
  const listen = async (): Promise<void> => {
    while (!ended.signal.aborted) {
      const call = await calls.take();
      if (call) answers.push(answer(call, calls, context));
    }
  };
  // If the connection is lost, `run` says so too, and a call gives up by itself.
  const listening = listen().catch((error: unknown) => context.log(messageOf(error)));
  try {
    await run(calls.programFolder);
  } finally {
    ended.abort();
    await listening;
    await Promise.all(answers);
  }
  await calls.close();
}

async function answer(call: SealosCall, calls: SealosCalls, context: StepContext): Promise<void> {
  const result = await carryOut(call, calls, context).catch((error: unknown) => failure('sealos', error));
  await calls.answer(call, result).catch((error: unknown) => context.warn(messageOf(error)));
}

async function carryOut(call: SealosCall, calls: SealosCalls, context: StepContext): Promise<RunResult> {
  const [verb = ''] = call.args.filter((word) => word !== '--debug');
  if (verb !== 'exec' && verb !== 'scp')
    throw new Error(`muster runs only "sealos exec" and "sealos scp" for an application, and not "sealos ${verb}".`);
  const { values, positionals } = parseArgs({ args: [...call.args], options: FLAGS, allowPositionals: true });
  const words = positionals.slice(1);
  const hosts = chooseHosts(values, context);
  const work = verb === 'exec' ? toExec(words) : await toCopy(words, call, calls);

  const limit = pLimit(context.session.parallel);
  const onHost = async ({ address, name }: HostRecord): Promise<RunResult> => {
    const result = await context
      .connect(address)
      .then(({ shell }) => work(shell))
      .catch((error: unknown) => failure(name, error));
    const note = result.code === 0 ? '' : `sealos ${verb} failed on ${name}, with exit code ${result.code}.\n`;
    return { ...result, stderr: result.stderr + note };
  };
  const results = await Promise.all(hosts.map((host) => limit(onHost, host)));
  return {
    code: Number(results.some(({ code }) => code !== 0)),
    stdout: results.map(({ stdout }) => stdout).join(''),
    stderr: results.map(({ stderr }) => stderr).join(''),
  };
}

/** Addresses count over roles. A role that no host has chooses none, as in sealos. */
function chooseHosts(flags: { roles?: string[]; ips?: string[] }, { record, session }: StepContext): HostRecord[] {
  const [roles, ips] = [flags.roles, flags.ips].map((lists) => lists?.flatMap((list) => list.split(',')));
  const members = [...record.hosts.values()].filter(isInService);
  const find = (ip: string): HostRecord => {
    const wanted = parseEndpoint(ip)?.address;
    const host = members.find(({ address, nodeAddress }) => address === wanted || nodeAddress === wanted);
    if (!host) throw new Error(`${ip} is not a host of this cluster.`);
    return host;
  };
  const rolesOf = ({ address, role }: HostRecord): string[] => [
    role,
    ...(session.desired.hosts.find((host) => host.address === address)?.roles ?? []),
  ];
  return ips?.map(find) ?? members.filter((host) => roles?.some((role) => rolesOf(host).includes(role)) ?? true);
}

function toExec(commands: readonly string[]): Work {
  if (commands.length === 0) throw new Error('exec needs a command.');
  const text = commands.map((command) => `(eval ${shellQuote(command)}) || exit`).join('\n');
  return (shell) => shell.run(text, { timeoutMs: TIMEOUT_MS });
}

async function toCopy([source, destination, extra]: string[], call: SealosCall, calls: SealosCalls): Promise<Work> {
  if (!source || !destination || extra !== undefined) throw new Error('scp needs a source and a destination.');
  const packed = await calls.pack(call, source);
  const receive = script(['receive'], { name: packed.name, destination });
  return (shell) => shell.run(receive, { timeoutMs: TIMEOUT_MS, stdin: packed.open() });
}

function failure(who: string, error: unknown): RunResult {
  return { code: 1, stdout: '', stderr: `${who}: ${messageOf(error)}\n` };
}

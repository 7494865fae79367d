import { stringify } from 'yaml';
import { ensureBuilds } from './builds.js';
import { Lab, labProblem } from './lab.js';
import { hostKinds, type LabOptions } from './options.js';
import { sweep } from './registry.js';
import { families } from './site.js';

const usage = `usage: npm run lab -- build | on N… | off N… | reboot N… | reinstall N… | scrap N… | cut N | heal N
                      | power-cycle N… | renumber N TO | sh N CMD | run CMD… | key | settings | down | sweep`;

const name = process.env.MUSTER_LAB_NAME || 'default';
const kubernetes = process.env.MUSTER_LAB_KUBERNETES || undefined;
// npm runs scripts from the package's root, and says where it was called.
const attached = { stdio: 'inherit', reject: false, cwd: process.env.INIT_CWD } as const;

try {
  const [verb = '', ...args] = process.argv.slice(2);
  process.exitCode = (await perform(verb, args)) ?? 0;
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}

async function perform(verb: string, args: string[]): Promise<number | void> {
  const problem = labProblem();
  if (problem !== undefined) throw new Error(problem);

  switch (verb) {
    case 'build':
      return void (await ensureBuilds({ ...newLabOptions(), mirror: true }));
    case 'on': {
      const hosts = hostNumbers(args);
      return (await existingOrNewLab()).on(...hosts);
    }
    case 'off':
    case 'reboot':
    case 'reinstall':
    case 'scrap':
      return existingLab()[verb](...hostNumbers(args));
    case 'power-cycle':
      await existingLab().off(...hostNumbers(args));
      return existingLab().on(...hostNumbers(args));
    case 'cut':
    case 'heal':
      for (const n of hostNumbers(args)) await existingLab()[verb](n);
      return;
    case 'renumber': {
      const [n, to] = hostNumbers(args);
      if (n === undefined || to === undefined) throw new Error(usage);
      return existingLab().renumber(n, to);
    }
    case 'sh': {
      const [n, ...words] = args;
      if (words.length === 0) throw new Error(usage);
      return exitCode(await existingLab().sh(Number(n), words.join(' '), attached));
    }
    case 'run': {
      const [file, ...rest] = args;
      if (file === undefined) throw new Error(usage);
      return exitCode(await existingLab().run(file, rest, attached));
    }
    case 'key':
      return console.log(existingLab().keyPath);
    case 'settings':
      return console.log(stringify(existingLab().mirror.settings()).trimEnd());
    case 'down':
      return Lab.find(name)?.down();
    case 'sweep':
      return sweep();
    default:
      throw new Error(usage);
  }
}

function existingLab(): Lab {
  const lab = Lab.find(name);
  if (lab === undefined) throw new Error(`No lab is called "${name}". Start it with: npm run lab -- on 11`);
  return lab;
}

async function existingOrNewLab(): Promise<Lab> {
  const lab = Lab.find(name) ?? (await Lab.startPersistent(name, newLabOptions()));
  if (kubernetes !== undefined && kubernetes !== lab.kubernetes) {
    throw new Error(`The lab "${name}" runs Kubernetes ${lab.kubernetes}. Take it down, or set MUSTER_LAB_NAME.`);
  }
  return lab;
}

function newLabOptions(): LabOptions {
  return { kubernetes, hosts: choice('MUSTER_LAB_HOSTS', hostKinds), family: choice('MUSTER_LAB_FAMILY', families) };
}

function choice<T extends string>(variable: string, choices: readonly T[]): T | undefined {
  const value = process.env[variable];
  const chosen = choices.find((each) => each === value);
  if (value && chosen === undefined) throw new Error(`${variable} is one of ${choices.join(', ')}, not "${value}".`);
  return chosen;
}

function hostNumbers(args: string[]): number[] {
  if (args.length === 0 || !args.every((arg) => /^\d+$/.test(arg))) throw new Error(usage);
  return args.map(Number);
}

function exitCode(result: { exitCode?: number }): number {
  return result.exitCode ?? 1;
}

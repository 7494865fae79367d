import { homedir, userInfo } from 'node:os';
import { DEFAULT_USER } from '../../model/login.js';
import { matchesList } from './patterns.js';
import { type Criterion, readConfig, type Setting } from './read-config.js';

/** The values of each keyword that applies to a host. */
export type HostSettings = ReadonlyMap<string, readonly string[]>;

type Numbered = Setting & { readonly position: number };

/**
 * The operator's ~/.ssh/config, read once. The ssh-config package parses it but does not evaluate it: its `compute`
 * skips Include, may run nslookup, and goes through the whole file for each host.
 */
export class SshConfig {
  readonly home: string;
  readonly localUser: string;
  /** A generated file has a section for each of thousands of hosts, so those are found by name. */
  private readonly byAlias = new Map<string, Numbered[]>();
  private readonly general: Numbered[] = [];

  /** Throws an OperatorError if a file cannot be read or parsed. */
  constructor(readonly env: NodeJS.ProcessEnv = process.env) {
    this.home = env.HOME || homedir();
    this.localUser = env.USER || localUserName();
    readConfig(this.home).forEach((setting, position) => this.index({ ...setting, position }));
  }

  /** As in OpenSSH the first value of a keyword wins, and identity files add up. */
  settingsOf(alias: string, user: string | undefined): HostSettings {
    const found = new Map<string, readonly string[]>();
    const subjects: Readonly<Record<string, (() => string) | undefined>> = {
      originalhost: () => alias,
      host: () => hostNameOf(alias, found),
      user: () => user ?? found.get('user')?.[0] ?? DEFAULT_USER,
      localuser: () => this.localUser,
    };
    const holds = ({ name, negated, patterns }: Criterion): boolean => {
      if (name === 'all' || name === 'final') return !negated;
      // What we cannot judge, such as exec, holds neither way.
      const subject = subjects[name]?.();
      return subject !== undefined && matchesList(patterns, subject) !== negated;
    };

    const candidates = [...(this.byAlias.get(alias) ?? []), ...this.general].sort((a, b) => a.position - b.position);
    // A section is judged once, since its own HostName or User may change what it matches.
    const verdicts = new Map<Criterion, boolean>();
    const judge = (criterion: Criterion): boolean => {
      if (!verdicts.has(criterion)) verdicts.set(criterion, holds(criterion));
      return verdicts.get(criterion) === true;
    };
    for (const { criteria, keyword, values } of candidates) {
      if (!criteria.every(judge)) continue;
      const isProxy = keyword === 'proxyjump' || keyword === 'proxycommand';
      const isTaken = isProxy ? found.has('proxyjump') || found.has('proxycommand') : found.has(keyword);
      if (keyword === 'identityfile') found.set(keyword, [...(found.get(keyword) ?? []), ...values]);
      else if (!isTaken) found.set(keyword, values);
    }
    return found;
  }

  private index(setting: Numbered): void {
    const literal = setting.criteria.find(
      ({ name, negated, patterns }) => name === 'originalhost' && !negated && !/[*?!]/.test(patterns.join()),
    );
    if (!literal) this.general.push(setting);
    for (const alias of new Set(literal?.patterns)) {
      const settings = this.byAlias.get(alias) ?? [];
      settings.push(setting);
      this.byAlias.set(alias, settings);
    }
  }
}

export function hostNameOf(alias: string, settings: HostSettings): string {
  return settings.get('hostname')?.[0]?.replace(/%[h%]/g, (token) => (token === '%h' ? alias : '%')) ?? alias;
}

function localUserName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an ID that has no name.
    return '';
  }
}

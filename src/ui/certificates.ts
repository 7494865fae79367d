import { formatText, type Text } from '../model/advice.js';
import { formatDuration } from '../util/duration.js';
import { pluralise } from '../util/words.js';
import { widest } from './layout.js';
import type { Paint } from './terminal.js';

export interface HostCertificates {
  readonly address: string;
  readonly name: string;
  /** Why they could not be read. */
  readonly unknown?: string;
  readonly certificates: readonly {
    readonly name: string;
    readonly expires: string;
    readonly remainingMs: number;
    readonly due: boolean;
    /** It is served, but a newer one is on disk. */
    readonly stale: boolean;
  }[];
}

/** For each host, shows the certificates that are due or stale, and the one that expires first. */
export function renderCertificates(
  report: { readonly hosts: readonly HostCertificates[]; readonly next?: Text },
  paint: Paint,
  all: boolean,
): string {
  const sections = report.hosts.map(({ name, address, unknown, certificates }) => {
    const heading = `${paint.bold(name)}  ${address}  `;
    if (unknown !== undefined) return heading + paint.red(`not checked: ${unknown}`);
    const sorted = certificates.toSorted((a, b) => a.remainingMs - b.remainingMs);
    const shown = sorted.filter(({ due, stale }, index) => all || due || stale || index === 0);
    const width = widest(shown.map((each) => each.name));
    const rows = shown.map((each) => {
      const left = each.remainingMs > 0 ? `${formatDuration(each.remainingMs)} left` : 'expired';
      const restart = each.stale ? paint.yellow('  served, but a newer one is on disk') : '';
      return `    ${each.name.padEnd(width)}  ${each.expires.slice(0, 10)}  ${each.due ? paint.red(left) : left}${restart}`;
    });
    return [heading + pluralise(certificates.length, 'certificate'), ...rows].join('\n');
  });
  const isDue = report.hosts.some(({ certificates }) => certificates.some(({ due }) => due));
  return [...sections, ...(isDue ? ['', `To renew all but the CAs, run: ${formatText(report.next ?? '')}`] : [])].join(
    '\n',
  );
}

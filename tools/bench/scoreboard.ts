export interface Row {
  readonly work: string;
  /** The most that the ratio may be. A row without one only explains another. */
  readonly goal?: number;
  readonly unit: 's' | 'MB' | 'files';
}

/** Collects pairs of a measurement and its floor, each pair taken in one round. */
export class Scoreboard {
  private readonly rows = new Map<string, Row & { pairs: [number, number][] }>();

  add(row: Row, measured: number, floor: number): void {
    const pairs = this.rows.get(row.work)?.pairs ?? [];
    this.rows.set(row.work, { ...row, pairs: [...pairs, [measured, floor]] });
  }

  /** A Markdown table. The ratio is the median of the rounds' ratios, and its spread their least and greatest. */
  render(): string {
    const lines = [...this.rows.values()].map(({ work, goal, unit, pairs }) => {
      const ratios = pairs.map(([measured, floor]) => measured / floor);
      const amount = (side: number) => `${rounded(median(pairs.map((pair) => pair[side])))} ${unit}`;
      const spread = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
      const verdict = goal === undefined || median(ratios) <= goal ? String(goal ?? '') : `${goal}, missed`;
      return [work, amount(0), amount(1), median(ratios).toFixed(2), spread, String(pairs.length), verdict];
    });
    const head = ['Work', 'muster', 'Against', 'Ratio', 'Spread', 'Rounds', 'Goal'];
    const widths = head.map((title, column) => Math.max(title.length, ...lines.map((line) => line[column].length)));
    return [head, widths.map((width) => '-'.repeat(width)), ...lines]
      .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
      .join('\n');
  }
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

function rounded(value: number): number {
  return value >= 100 ? Math.round(value) : Number(value.toPrecision(3));
}

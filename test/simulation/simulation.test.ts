import { describe, expect, it } from 'vitest';
import { explore } from './explore.js';
import { muster } from './history.js';
import { check, finalState } from './play.js';
import { regressions } from './regressions.js';
import { historyUpTo, replays } from './replays.js';

describe('the simulation', () => {
  it('keeps every promise, and reaches the file, in 1,000 histories', { timeout: 600_000 }, async () => {
    expect(await explore(1, 1000)).toBeUndefined();
  });

  it.each(Object.entries(regressions))('shows that %s', async (_, history) => {
    await expect(check(history)).resolves.toBeUndefined();
  });

  it('scales down past a failed host, and up again, after the join of its spare has failed', async () => {
    const [wait, watch, apply] = [{ do: 'wait' } as const, muster('watch'), muster('apply')];
    const { nodes, exits } = await finalState({
      masters: 1,
      workers: 2,
      spares: 1,
      failover: { powerOffCommand: 'true' },
      events: [
        apply,
        { do: 'off', host: 3 },
        wait,
        watch,
        wait,
        { do: 'fail next job', host: 4, after: 1 },
        watch,
        { do: 'unlist', host: 3 },
        apply,
        { do: 'list as node', host: 5 },
        apply,
      ],
    });
    expect(exits).toEqual(['done', 'done', 'failed', 'done', 'done']);
    expect(nodes).toEqual(['h1', 'h2', 'h5']);
  });

  it('keeps the Node of a dead master whose fence fails, and takes its member out meanwhile', async () => {
    const removal = muster('node remove h3 --force', { what: 'ignored', effect: 'raise fence' });
    const events = [muster('apply'), { do: 'off', host: 3 } as const, { do: 'wait' } as const, removal];
    expect(await finalState({ masters: 3, workers: 0, events })).toMatchObject({
      nodes: ['h1', 'h2', 'h3'],
      members: ['h1', 'h2'],
      exits: ['done', 'failed'],
    });
    const again = [...events, muster('node remove h3 --force')];
    expect(await finalState({ masters: 3, workers: 0, events: again })).toMatchObject({
      nodes: ['h1', 'h2'],
      fences: ['h3'],
    });
  });

  it('knows how the histories for the lab end', async () => {
    expect(await finalState(historyUpTo(replays.at(-1)))).toEqual({
      nodes: ['h1', 'h2', 'h4'],
      members: ['h1', 'h2'],
      fences: [],
      wiped: ['h3'],
      exits: ['done', 'blocked', 'blocked', 'done', 'done', 'blocked', 'done'],
    });
  });
});

import { type History, muster } from './history.js';

type Replay = Pick<History, 'events'> & { name: string };

const FIRST_FILE = { masters: 3, workers: 1 };

/** Short histories for the lab. Each begins where the one before it ends, so that one cluster serves them all. */
export const replays: Replay[] = [
  {
    name: 'a dead master stops the removal of a live one, and is forced out',
    events: [
      muster('apply'),
      { do: 'off', host: 3 },
      muster('node remove h2'),
      muster('node remove h3'),
      muster('node remove h3 --force'),
    ],
  },
  {
    name: 'it returns and is wiped',
    events: [{ do: 'on', host: 3 }, muster('node cleanup h3')],
  },
  {
    name: 'a reinstalled worker joins again once its key is accepted',
    events: [{ do: 'reinstall', host: 4 }, muster('apply'), muster('apply --accept-new-host-key h4')],
  },
];

export function historyUpTo(replay: Replay): History {
  return { ...FIRST_FILE, events: replays.slice(0, replays.indexOf(replay) + 1).flatMap(({ events }) => events) };
}

import { type History, muster } from './history.js';

type Chapter = Pick<History, 'events'> & { name: string };

const FIRST_FILE = { masters: 3, workers: 1 };

/** Short histories for the lab. Each begins where the one before it ends, so that one cluster serves them all. */
export const chapters: Chapter[] = [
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

export function historyUpTo(chapter: Chapter): History {
  return { ...FIRST_FILE, events: chapters.slice(0, chapters.indexOf(chapter) + 1).flatMap(({ events }) => events) };
}

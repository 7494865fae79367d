import { expect, it } from 'vitest';
import { Scoreboard } from '../../tools/bench/scoreboard.js';

it("gives the median of the rounds' ratios with their spread, and names a goal that was missed", () => {
  const board = new Scoreboard();
  for (const [measured, floor] of [
    [4, 1],
    [20, 10],
    [9, 3],
  ]) {
    board.add({ work: 'slow', goal: 2.5, unit: 's' }, measured, floor);
  }
  for (const measured of [100, 200]) board.add({ work: 'small', goal: 1, unit: 'MB' }, measured, 300);
  const rows = board.render().split('\n').slice(2);
  expect(
    rows.map((row) =>
      row
        .split('|')
        .map((cell) => cell.trim())
        .slice(1, -1),
    ),
  ).toEqual([
    ['slow', '9 s', '3 s', '3.00', '2.00 to 4.00', '3', '2.5, missed'],
    ['small', '150 MB', '300 MB', '0.50', '0.33 to 0.67', '2', '1'],
  ]);
});

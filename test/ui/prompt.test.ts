import { PassThrough } from 'node:stream';
import { afterEach, expect, it, vi } from 'vitest';
import { askSecret, timeWaited } from '../../src/ui/prompt.js';

afterEach(() => vi.restoreAllMocks());

it("counts the operator's wait from the start of the process, less the time at a prompt", async () => {
  const keyboard = new PassThrough();
  vi.spyOn(process, 'stdin', 'get').mockReturnValue(keyboard as never);
  vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const now = vi.spyOn(performance, 'now').mockReturnValue(5000);

  const answer = askSecret({ prepare: (text) => text } as never, 'Password:');
  now.mockReturnValue(65_000);
  keyboard.write('secret\n');
  expect(await answer).toBe('secret');

  now.mockReturnValue(66_600);
  expect(timeWaited()).toBe(6600);
});

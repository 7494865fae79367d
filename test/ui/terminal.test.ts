import { expect, it, onTestFinished, vi } from 'vitest';
import { advice, muster } from '../../src/model/advice.js';
import { Terminal } from '../../src/ui/terminal.js';

it("adds the cluster's flag to advice, and not to a host's output that looks like advice", () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const terminal = new Terminal(true, false);
  terminal.adviceFlags = () => ['-c', 'prod'];

  terminal.show({ stdout: 'Run: muster certs check', next: advice`Run: ${muster('certs check')}` }, String);
  expect(JSON.parse(String(write.mock.calls[0][0]))).toEqual({
    stdout: 'Run: muster certs check',
    next: 'Run: muster certs check -c prod',
  });
});

import { shellQuote } from '../../util/shell-quote.js';
import type { Channel } from '../connection.js';
import { payload } from '../exec/launcher.js';
import { MarkFinder } from '../exec/marked-output.js';
import type { ScriptRun } from '../exec/script-run.js';

/** A TCP connection made by bash, for hosts where sshd may not forward. Resolves with the reason if there is none. */
export async function relayThroughBash(session: ScriptRun, host: string, port: number): Promise<Channel | Error> {
  await session.ready;
  const { channel, launcher } = session;
  const connected = new MarkFinder(launcher.mark);

  return new Promise((resolve) => {
    channel.stdout.removeAllListeners('data').on('data', (chunk: Buffer) => {
      const data = connected.skip(chunk);
      if (!connected.found) return;
      channel.stdout.removeAllListeners('data').pause().unshift(data);
      resolve(channel);
    });
    void channel.ended.then(() => resolve(new Error(session.stderr.text())));
    channel.stdin.write(payload(relayScript(host, port, launcher.mark)));
  });
}

/** bash cannot close half of a socket, so the end of either direction ends both. */
function relayScript(host: string, port: number, connectedMark: string): string {
  return `exec 3<>${shellQuote(`/dev/tcp/${host}/${port}`)} || exit
printf ${shellQuote(connectedMark)}
exec 2>/dev/null
cat <&3 & reader=$!
{ cat; kill $reader; } <&0 >&3 &
wait $reader
kill $!`;
}

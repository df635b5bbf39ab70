import { createInterface } from 'node:readline';

/** Asks twice on a terminal, and shows nothing that is typed. From a pipe, takes the first line. */
export async function readPassword(prompt: string): Promise<string> {
  const terminal = process.stdin.isTTY;
  // With no output to write to, readline echoes nothing.
  const input = createInterface({ input: process.stdin, terminal, historySize: 0 });
  const lines: AsyncIterator<string, undefined> = input[Symbol.asyncIterator]();

  const ask = async (question: string): Promise<string> => {
    if (terminal) process.stderr.write(question);
    const { value } = await lines.next();
    if (terminal) process.stderr.write('\n');
    if (value === undefined) throw new Error('No password was given, so nothing has changed.');
    // PowerShell puts a byte order mark in front of what it pipes.
    return value.replace(/^\uFEFF/, '');
  };

  try {
    const password = await ask(prompt);
    if (terminal && password !== (await ask('The same again: '))) {
      throw new Error('The two passwords differ, so nothing has changed.');
    }
    return password;
  } finally {
    input.close();
  }
}

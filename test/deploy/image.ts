import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { requireCondaNode } from '../support/conda-packages.js';
import { requireProgram } from '../support/system-packages.js';

const SYSTEM_FOLDERS = ['/usr', '/etc', '/bin', '/sbin', '/lib', '/lib64'];

/**
 * The Dockerfile, built with no container engine. Each stage has its own `/app` and
 * `/usr/local/bin`, on this system's other folders and on conda-forge's Node of the base's version.
 */
export class Image {
  readonly env: Record<string, string> = {};
  entrypoint: string[] = [];
  user = '0:0';
  private readonly folder = mkdtempSync(join(tmpdir(), 'onceward-image-'));
  private stage = '';
  private node = '';

  build(dockerfile: string) {
    const lines = readFileSync(dockerfile, 'utf8').replaceAll('\\\n', '').split('\n');
    for (const line of lines.filter((each) => /^[A-Z]/.test(each))) {
      const [instruction = '', ...words] = line.split(' ');
      this.follow(instruction, words);
    }
  }

  /** The command that runs a program of the last stage as PID 1, with no privilege and only `/tmp` to write to. */
  container(command: string[]) {
    const confined = ['--unshare-pid', '--as-pid-1', '--cap-drop', 'ALL', '--remount-ro', '/'];
    return [...this.sandbox('--ro-bind', this.user), ...confined, ...command];
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }

  private follow(instruction: string, words: string[]) {
    const text = words.join(' ');
    if (instruction === 'ARG') {
      const node = requireCondaNode(Number(/node:(\d+)/.exec(text)![1]));
      this.node = realpathSync(dirname(dirname(node)));
    } else if (instruction === 'FROM') {
      this.stage = join(this.folder, words[2] ?? 'final');
      for (const name of ['app', 'bin']) mkdirSync(join(this.stage, name), { recursive: true });
    } else if (instruction === 'COPY') this.copy(words);
    else if (instruction === 'RUN') this.run(text);
    else if (instruction === 'ENV') Object.assign(this.env, Object.fromEntries([text.split('=')]));
    else if (instruction === 'USER') this.user = text;
    else if (instruction === 'ENTRYPOINT') this.entrypoint = JSON.parse(text);
    else if (!/^(?:WORKDIR \/app$|EXPOSE|HEALTHCHECK)/.test(`${instruction} ${text}`)) {
      throw new Error(`This check can't follow "${instruction} ${text}"`);
    }
  }

  private copy(words: string[]) {
    const from = /^--from=(.+)/.exec(words[0]!)?.[1];
    const target = words.at(-1)!;
    for (const source of words.slice(from ? 1 : 0, -1)) {
      const name = target.endsWith('/') ? join(target, basename(source)) : target;
      const options = { recursive: true, verbatimSymlinks: true };
      cpSync(
        from ? join(this.folder, from, source) : source,
        join(this.stage, 'app', name),
        options,
      );
    }
  }

  /** A namespace without root maps one user, so steps run as the one who is to own the data. */
  private run(script: string) {
    const [program, ...args] = this.sandbox('--bind', '1000:1000');
    // npm's settings and cache are in the home folder.
    const home = ['--bind', homedir(), homedir()];
    const env = { ...process.env, NODE_ENV: undefined, ...this.env };
    execFileSync(program!, [...args, ...home, 'sh', '-c', script], { env, stdio: 'pipe' });
  }

  private sandbox(bind: '--bind' | '--ro-bind', user: string) {
    const [uid, gid] = user.split(':');
    return [
      [
        requireProgram('bwrap'),
        '--die-with-parent',
        '--unshare-user',
        '--uid',
        uid!,
        '--gid',
        gid!,
      ],
      ...SYSTEM_FOLDERS.map((path) => ['--ro-bind-try', path, path]),
      ['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp', '--ro-bind', this.node, this.node],
      [bind, join(this.stage, 'app'), '/app', bind, join(this.stage, 'bin'), '/usr/local/bin'],
      ['--chdir', '/app', '--setenv', 'PATH', `${this.node}/bin:/usr/local/bin:/usr/bin:/bin`],
    ].flat();
  }
}

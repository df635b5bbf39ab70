import { spawn, type ChildProcess } from 'node:child_process';
import { createSocket, type Socket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { endWithThisProcess } from './child-process.js';
import { requireProgram } from './system-packages.js';
import { eventually } from './waiting.js';

const TEMP_PATHS = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];

/** A real nginx on the shipped file, of which only the addresses are changed, to loopback ones. */
export class Nginx {
  private constructor(
    readonly url: string,
    private readonly folder: string,
    private readonly child: ChildProcess,
    private readonly dns: Socket,
  ) {}

  /** It listens on `port` of 127.0.0.1, and finds the replicas on that port of their addresses. */
  static async start(port: number, replicas: string[], readTimeout: string) {
    const program = requireProgram('nginx');
    const dns = await serveDns(replicas);
    const folder = mkdtempSync(join(tmpdir(), 'onceward-nginx-'));
    const shipped = readFileSync('deploy/nginx.conf', 'utf8')
      .replace(/resolver \S+/, `resolver 127.0.0.1:${dns.address().port}`)
      .replace(/(\s*listen \d+;)+/, `listen 127.0.0.1:${port};`);
    const file = join(folder, 'nginx.conf');
    writeFileSync(
      file,
      `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
      http {
        access_log off; proxy_read_timeout ${readTimeout};
        ${TEMP_PATHS.map((name) => `${name}_temp_path ${name};`).join(' ')}
        ${shipped}
      }`,
    );

    const child = spawn(program, ['-p', folder, '-c', file], { stdio: 'ignore' });
    endWithThisProcess(child);
    await eventually(() => once(connect(port, '127.0.0.1').end(), 'connect'));
    return new Nginx(`http://127.0.0.1:${port}`, folder, child, dns);
  }

  async stop() {
    if (this.child.kill('SIGKILL')) await once(this.child, 'exit');
    this.dns.close();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Stands in for Docker's DNS: any name has these IPv4 addresses, and no others (RFC 1035, 4.1). */
async function serveDns(addresses: string[]) {
  const socket = createSocket('udp4').on('message', (query, { port, address }) => {
    const isForIpv4 = query.readUInt16BE(query.length - 4) === 1;
    const records = (isForIpv4 ? addresses : []).map((each) =>
      Buffer.from([0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, ...each.split('.').map(Number)]),
    );
    const answer = Buffer.concat([query, ...records]);
    answer.writeUInt16BE(0x8180, 2);
    answer.writeUInt16BE(records.length, 6);
    socket.send(answer, port, address);
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return socket;
}

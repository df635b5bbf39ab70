import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { requireProgram } from './system-packages.js';

/** A self-signed certificate, and so its own private CA, for 127.0.0.1, `localhost` and `redis.test`. */
export class Certificate {
  private readonly folder = mkdtempSync(join(tmpdir(), 'onceward-tls-'));
  readonly file = join(this.folder, 'certificate.pem');
  readonly keyFile = join(this.folder, 'key.pem');

  constructor() {
    const args = [
      ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1'.split(' '),
      ...[
        '-subj',
        '/CN=test',
        '-addext',
        'subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:redis.test',
      ],
      ...['-out', this.file, '-keyout', this.keyFile],
    ];
    execFileSync(requireProgram('openssl'), args, { stdio: 'pipe' });
  }

  get pem() {
    return readFileSync(this.file);
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

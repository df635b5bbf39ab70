import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Certificate } from '../support/certificate.js';
import { endWithThisProcess } from '../support/child-process.js';
import { requireCondaProgram } from '../support/conda-packages.js';
import { freePort } from '../support/network.js';
import { eventually } from '../support/waiting.js';

/** Kubernetes' API server and its etcd, on loopback. It validates and admits, and runs nothing. */
export class Cluster {
  private readonly folder = mkdtempSync(join(tmpdir(), 'onceward-cluster-'));
  private readonly certificate = new Certificate();
  private readonly token = randomUUID();
  private readonly processes: ChildProcess[] = [];
  private port = 0;
  private output = '';

  async start() {
    const { folder, certificate } = this;
    const [clients, peers] = [await freePort(), await freePort()].map(
      (port) => `http://127.0.0.1:${port}`,
    );
    this.run(requireCondaProgram('etcd'), {
      'data-dir': join(folder, 'etcd'),
      'listen-client-urls': clients,
      'advertise-client-urls': clients,
      'listen-peer-urls': peers,
      'initial-advertise-peer-urls': peers,
      'initial-cluster': `default=${peers}`,
    });

    this.port = await freePort();
    writeFileSync(join(folder, 'tokens.csv'), `${this.token},admin,admin,system:masters\n`);
    writeFileSync(join(folder, 'kubeconfig'), '');
    this.run(requireCondaProgram('kube-apiserver', 'kubernetes-server'), {
      'etcd-servers': clients,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': this.port,
      'tls-cert-file': certificate.file,
      'tls-private-key-file': certificate.keyFile,
      'token-auth-file': join(folder, 'tokens.csv'),
      'service-account-issuer': 'onceward',
      'service-account-key-file': certificate.file,
      'service-account-signing-key-file': certificate.keyFile,
      'service-cluster-ip-range': '10.96.0.0/24',
    });
    const hasExited = () => this.processes.some(({ exitCode }) => exitCode !== null);
    await eventually(() => hasExited() || this.kubectl(['get', '--raw=/readyz']), 180_000);
    if (hasExited()) throw new Error(`The cluster did not start:\n${this.output}`);
  }

  /** Rejects on a warning too, which is all that a Deployment gets for a pod that would be refused. */
  async kubectl(args: string[], input?: object) {
    const running = promisify(execFile)(requireCondaProgram('kubectl', 'kubernetes-client'), [
      `--kubeconfig=${join(this.folder, 'kubeconfig')}`,
      `--cache-dir=${join(this.folder, 'cache')}`,
      `--server=https://127.0.0.1:${this.port}`,
      `--certificate-authority=${this.certificate.file}`,
      `--token=${this.token}`,
      '--warnings-as-errors',
      ...args,
    ]);
    running.child.stdin!.end(input && JSON.stringify(input));
    return (await running).stdout;
  }

  stop() {
    for (const child of this.processes) child.kill('SIGKILL');
    this.certificate.remove();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  private run(program: string, flags: object) {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'pipe'] });
    child.stderr.on('data', (text) => (this.output = (this.output + text).slice(-2000)));
    endWithThisProcess(child);
    this.processes.push(child);
  }
}

import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import { endWithThisProcess } from './child-process.js';
import { requireCondaProgram } from './conda-packages.js';
import { freePort } from './network.js';
import { eventually } from './waiting.js';

export const BUCKET = 'uploads';

const CREDENTIALS = { accessKeyId: 'tests', secretAccessKey: 'a-secret-for-tests' };
const PORTS = ['master', 'volume', 'filer', 's3'].flatMap((part) => [
  `${part}.port`,
  `${part}.port.grpc`,
]);

/** All that a client needs, so that it looks nowhere else for any of it. */
export const s3Env = (port: number) => ({
  AWS_ENDPOINT_URL: `http://127.0.0.1:${port}`,
  AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
  AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
  AWS_EC2_METADATA_DISABLED: 'true',
});

/** SeaweedFS on loopback, with one bucket. It checks signatures, and reports to nobody. */
export class S3Server {
  private readonly client: S3;

  private constructor(
    readonly port: number,
    private readonly child: ChildProcess,
    private readonly folder: string,
  ) {
    this.client = new S3({
      endpoint: s3Env(port).AWS_ENDPOINT_URL,
      credentials: CREDENTIALS,
      region: 'us-east-1',
      defaultsMode: 'standard',
      forcePathStyle: true,
      maxAttempts: 1,
    });
  }

  static async start() {
    process.env.AWS_EC2_METADATA_DISABLED = 'true';
    const program = requireCondaProgram('weed', 'seaweedfs');
    const folder = mkdtempSync(join(tmpdir(), 'onceward-s3-'));
    const { accessKeyId: accessKey, secretAccessKey: secretKey } = CREDENTIALS;
    const identity = { name: 'tests', credentials: [{ accessKey, secretKey }], actions: ['Admin'] };
    writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));
    const free = new Set<number>();
    while (free.size < PORTS.length) free.add(await freePort());
    const ports = Object.fromEntries([...free].map((port, at) => [PORTS[at], port]));
    const flags = {
      ...ports,
      ip: '127.0.0.1',
      'ip.bind': '127.0.0.1',
      dir: folder,
      'master.telemetry': false,
      'master.peers': 'none',
      'master.volumeSizeLimitMB': 256,
      'volume.max': 32,
      'volume.minFreeSpace': '10MiB',
      'filer.localSocket': join(folder, 'filer.sock'),
      s3: true,
      's3.config': join(folder, 's3.json'),
      's3.localSocket': join(folder, 's3.sock'),
      's3.port.iceberg': 0,
    };
    const args = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
    const env = { HOME: folder, TMPDIR: folder, AWS_EC2_METADATA_DISABLED: 'true' };
    const child = spawn(program, ['server', ...args], { cwd: folder, env, stdio: 'ignore' });
    endWithThisProcess(child);
    const server = new S3Server(ports['s3.port'], child, folder);
    await server.ready().catch(async (error) => {
      await server.stop();
      throw error;
    });
    return server;
  }

  async keys(prefix: string) {
    const { Contents = [] } = await this.client.listObjectsV2({ Bucket: BUCKET, Prefix: prefix });
    return Contents.map(({ Key }) => Key!.slice(prefix.length));
  }

  async stop() {
    this.client.destroy();
    if (this.child.kill('SIGKILL')) await once(this.child, 'exit');
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async ready() {
    await eventually(() => this.client.createBucket({ Bucket: BUCKET }), 120_000);
    await eventually(() => this.client.putObject({ Bucket: BUCKET, Key: 'ready', Body: 'yes' }));
  }
}

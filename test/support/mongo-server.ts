import assert from 'node:assert/strict';
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { mongo } from 'mongoose';
import { endWithThisProcess } from './child-process.js';
import { requireCondaProgram } from './conda-packages.js';
import { freePort } from './network.js';
import { eventually } from './waiting.js';

const SET = 'onceward';
const BOOT_WITHIN_MS = 90_000;

/** A real MongoDB in a temporary folder, on a free loopback port. */
export class MongoServer {
  private readonly folder = mkdtempSync(join(tmpdir(), 'onceward-mongo-'));
  private child?: ChildProcess;
  private databases = 0;
  /** The `host:port` of each member of its replica set. */
  private hosts: string[] = [];

  private constructor(
    readonly port: number,
    private readonly isStandalone: boolean,
  ) {}

  /** A replica set with one member. */
  static async start() {
    const [only] = await MongoServer.startSet(1);
    return only!;
  }

  /** The first member is the primary. */
  static async startSet(size: number) {
    const members = await Promise.all(Array.from({ length: size }, () => MongoServer.boot(false)));
    const hosts = members.map(({ port }) => `127.0.0.1:${port}`);
    for (const member of members) member.hosts = hosts;
    const config = { _id: SET, members: hosts.map((host, _id) => ({ _id, host })) };
    await members[0]!.command({ replSetInitiate: config });
    // Any member may win the election.
    const primary = await eventually(
      () => Promise.any(members.map((member) => member.assertPrimary())),
      BOOT_WITHIN_MS,
    );
    return [primary, ...members.filter((member) => member !== primary)];
  }

  static startStandalone() {
    return MongoServer.boot(true);
  }

  private static async boot(isStandalone: boolean) {
    const server = new MongoServer(await freePort(), isStandalone);
    await server.spawn();
    return server;
  }

  /** Gives the URL of an empty database. */
  createDatabase() {
    const name = `test_${++this.databases}`;
    if (this.isStandalone) return `mongodb://127.0.0.1:${this.port}/${name}`;
    return `mongodb://${this.hosts.join()}/${name}?replicaSet=${SET}`;
  }

  /** Runs an admin command on this very member, on a connection of its own. */
  async command(command: object) {
    const options = { directConnection: true, serverSelectionTimeoutMS: 1000 };
    const client = new mongo.MongoClient(`mongodb://127.0.0.1:${this.port}`, options);
    return client
      .db('admin')
      .command(command)
      .finally(() => client.close());
  }

  /** Makes the next of these commands fail, as `data` says: see MongoDB's `failCommand`. */
  failNext(times: number, failCommands: string[], data: object) {
    const failure = { mode: { times }, data: { failCommands, ...data } };
    return this.command({ configureFailPoint: 'failCommand', ...failure });
  }

  /** Starts the only member of a set again, with its data and on its port. */
  async restart() {
    await this.kill();
    await this.spawn();
    await this.untilPrimary();
  }

  untilPrimary() {
    return eventually(() => this.assertPrimary(), BOOT_WITHIN_MS);
  }

  private async assertPrimary() {
    assert((await this.command({ hello: 1 })).isWritablePrimary);
    return this;
  }

  /** Ends the server at once, as a crash would. */
  async kill() {
    const { child } = this;
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    child.kill('SIGKILL');
    await once(child, 'exit');
  }

  async stop() {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async spawn() {
    const args = [
      ...['--dbpath', this.folder, '--bind_ip', '127.0.0.1', '--port', `${this.port}`],
      ...['--nounixsocket', '--wiredTigerCacheSizeGB', '0.25'],
      ...['--setParameter', 'enableTestCommands=1'],
      ...['--setParameter', 'diagnosticDataCollectionEnabled=false'],
      ...(this.isStandalone ? [] : ['--replSet', SET, '--oplogSize', '200']),
    ];
    this.child = spawn(requireCondaProgram('mongod', 'mongodb=8.0'), args, { stdio: 'ignore' });
    endWithThisProcess(this.child);
    await eventually(() => this.command({ ping: 1 }), BOOT_WITHIN_MS);
  }
}

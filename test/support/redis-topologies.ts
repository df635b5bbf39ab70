import assert from 'node:assert/strict';
import { freePort } from './network.js';
import { RedisServer, type RedisServerOptions } from './redis-server.js';
import { eventually } from './waiting.js';

type Access = Pick<RedisServerOptions, 'password' | 'tls'>;

const SLOTS = 16_384;
const SET_UP_MS = 45_000;

/** A master, its replica and a Sentinel that watches them under the name `main`. */
export async function startSentinelGroup(access: Required<Access>, sentinelPassword: string) {
  const { password, tls } = access;
  const master = await startNode(access);
  const replica = await startNode(access, ['--replicaof', '127.0.0.1', String(master.port)]);
  await untilReplicating(replica);
  const sentinel = await RedisServer.start({
    tls,
    password: sentinelPassword,
    args: ['--sentinel'],
    config: [
      `sentinel monitor main 127.0.0.1 ${master.port} 1`,
      `sentinel auth-pass main "${password}"`,
      'sentinel down-after-milliseconds main 2000',
      'sentinel failover-timeout main 5000',
    ],
  });
  await eventually(async () => {
    const [known] = await sentinel.command('SENTINEL', 'REPLICAS', 'main');
    assert.equal(known[known.indexOf('master-link-status') + 1], 'ok');
  }, SET_UP_MS);
  return { master, replica, sentinel, stop: () => stopAll([sentinel, master, replica]) };
}

/** Three masters that share the slots in their order. `addReplica` gives one of them a replica. */
export async function startCluster(access: Access = {}) {
  const nodes: RedisServer[] = [];
  const join = async () => {
    const busPort = await freePort();
    const args = `--cluster-enabled yes --cluster-node-timeout 2000 --cluster-port ${busPort}`;
    const node = await startNode(access, args.split(' '));
    for (const peer of nodes)
      await peer.command('CLUSTER', 'MEET', '127.0.0.1', node.port, busPort);
    nodes.push(node);
    return node;
  };
  const untilAllSee = (check: (slots: unknown[][]) => boolean) =>
    eventually(async () => {
      for (const node of nodes) {
        assert.match(await node.command('CLUSTER', 'INFO'), /cluster_state:ok/);
        assert.ok(check(await node.command('CLUSTER', 'SLOTS')));
      }
    }, SET_UP_MS);

  const masters = [await join(), await join(), await join()] as const;
  for (const [n, master] of masters.entries()) {
    const [first, next] = [Math.floor((n * SLOTS) / 3), Math.floor(((n + 1) * SLOTS) / 3)];
    await master.command('CLUSTER', 'ADDSLOTSRANGE', first, next - 1);
  }
  await untilAllSee((slots) => slots.length === 3);

  const addReplica = async (master: RedisServer) => {
    const replica = await join();
    const id = await master.command('CLUSTER', 'MYID');
    await eventually(() => replica.command('CLUSTER', 'REPLICATE', id), SET_UP_MS);
    await untilReplicating(replica);
    // Other nodes list a replica once it has been sent something.
    await master.command('PUBLISH', 'wake', 'up');
    await untilAllSee((slots) => slots.some((range) => range.length === 4));
    return replica;
  };
  const hosts = masters.map(({ port }) => `127.0.0.1:${port}`).join();
  return { masters, hosts, addReplica, stop: () => stopAll(nodes) };
}

export function untilReplicating(replica: RedisServer) {
  return eventually(async () => {
    assert.match(await replica.command('INFO', 'replication'), /master_link_status:up/);
  }, SET_UP_MS);
}

function startNode(access: Access, args: string[] = []) {
  const auth = access.password ? ['--masterauth', access.password] : [];
  const quickSync = ['--repl-diskless-sync-delay', '0', '--repl-ping-replica-period', '1'];
  return RedisServer.start({ ...access, args: [...args, ...auth, ...quickSync] });
}

async function stopAll(servers: RedisServer[]) {
  await Promise.all(servers.map((server) => server.stop()));
}

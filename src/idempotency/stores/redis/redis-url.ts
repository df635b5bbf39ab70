import { BlockList, isIPv4, isIPv6 } from 'node:net';

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface Credentials {
  readonly username?: string;
  readonly password?: string;
}

interface Transport {
  readonly tls: boolean;
  /** The name that every server is asked for and checked against, in place of its own. */
  readonly serverName?: string;
}

/** Where Redis is and how to get in. */
export type RedisTarget = Credentials &
  Transport & { readonly db: number } & (
    | { readonly kind: 'server'; readonly nodes: [Address] }
    | { readonly kind: 'cluster'; readonly nodes: Address[] }
    | { readonly kind: 'socket'; readonly path: string }
    | {
        readonly kind: 'sentinel';
        readonly nodes: Address[];
        readonly master: string;
        readonly sentinel: Credentials;
      }
  );

export type ParsedRedisUrl =
  | { readonly kind: 'valid'; readonly target: RedisTarget }
  | { readonly kind: 'invalid'; readonly problem: string };

const DEFAULT_PORT = 6379;
const DEFAULT_SENTINEL_PORT = 26379;
const SCHEME = /^(unix|rediss?(?:\+(?:sentinel|cluster))?):\/\//i;
/** `new URL` can't read a list of hosts. */
const PARTS = /^(?<authority>[^/?]*)(?<path>\/[^?]*)?(?:\?(?<query>.*))?$/s;
const ADDRESS = /^(?:\[(?<ipv6>[^\]]+)\]|(?<name>[\w.-]+))(?::(?<port>\d+))?$/;
const ENCODING_ADVICE = 'a password must have its @ / ? # % and spaces percent-encoded';

type QueryOptions = Partial<Record<string, string>>;

class UrlProblem extends Error {}

/** What is wrong with a Redis URL, if anything. It quotes no part, since any may be a password. */
export function redisUrlProblem(text: string): string | undefined {
  const parsed = parseRedisUrl(text);
  return parsed.kind === 'invalid' ? parsed.problem : undefined;
}

export function parseRedisUrl(text: string): ParsedRedisUrl {
  try {
    return { kind: 'valid', target: readTarget(text.trim()) };
  } catch (error) {
    if (error instanceof UrlProblem) return { kind: 'invalid', problem: error.message };
    throw error;
  }
}

function readTarget(url: string): RedisTarget {
  const scheme =
    SCHEME.exec(url)?.[1]?.toLowerCase() ??
    fail('it must start with redis://, rediss://, unix://, redis+sentinel:// or redis+cluster://');
  if (/[#\s]/.test(url)) fail(`it has a # or a space in it; ${ENCODING_ADVICE}`);
  const parts = PARTS.exec(url.replace(SCHEME, ''))?.groups ?? {};
  const { authority = '', path = '', query = '' } = parts;
  const at = authority.lastIndexOf('@');
  const [userinfo, hosts] = [authority.slice(0, Math.max(0, at)), authority.slice(at + 1)];
  const common = { ...readCredentials(userinfo), tls: scheme.startsWith('rediss') };

  if (scheme === 'unix') {
    if (hosts || path.length < 2) fail('it must name a full path, as in unix:///run/redis.sock');
    if (path.includes('@')) fail(`its path has an @ in it; ${ENCODING_ADVICE}`);
    const { db } = readQuery(query, ['db']);
    return { ...common, kind: 'socket', path: decode(path), db: readDatabase(db) };
  }
  if (`${path}${query}`.includes('@')) fail(`it has an @ after its host; ${ENCODING_ADVICE}`);

  const tlsOptions = common.tls ? ['tls_servername'] : [];
  if (scheme.endsWith('+sentinel')) {
    const [, master, ...rest] = path.split('/');
    if (!master) fail('it must name the master, as in redis+sentinel://host:26379/mymaster');
    const options = readQuery(query, ['sentinel_username', 'sentinel_password', ...tlsOptions]);
    return {
      ...common,
      ...readServerName(options),
      kind: 'sentinel',
      nodes: hosts.split(',').map((host) => readAddress(host, DEFAULT_SENTINEL_PORT)),
      master: decode(master),
      db: readDatabase(rest.join('/')),
      sentinel: { username: options.sentinel_username, password: options.sentinel_password },
    };
  }

  const named = { ...common, ...readServerName(readQuery(query, tlsOptions)) };
  const db = readDatabase(path.slice(1));
  if (scheme.endsWith('+cluster')) {
    if (db !== 0) fail('a Cluster has only database 0');
    const nodes = hosts.split(',').map((host) => readAddress(host, DEFAULT_PORT));
    return { ...named, kind: 'cluster', nodes, db };
  }
  if (hosts.includes(',')) fail('several hosts need redis+sentinel:// or redis+cluster://');
  return { ...named, kind: 'server', nodes: [readAddress(hosts, DEFAULT_PORT)], db };
}

function readCredentials(userinfo: string): Credentials {
  const [username = '', ...password] = userinfo.split(':');
  if (username && password.length === 0) {
    fail('a password follows a colon, as in redis://:password@host or redis://user:password@host');
  }
  return {
    username: decode(username) || undefined,
    password: decode(password.join(':')) || undefined,
  };
}

function readAddress(text: string, defaultPort: number): Address {
  const { ipv6, name, port: digits } = ADDRESS.exec(text)?.groups ?? {};
  const host = ipv6 ?? name;
  const isValid = ipv6 ? isIPv6(ipv6) : name && (isIPv4(name) || isHostName(name));
  if (!host || !isValid) fail('a host must read like redis.example.com:6379 or [::1]:6379');
  const port = Number(digits ?? defaultPort);
  if (port < 1 || port > 65_535) fail('a port must be from 1 to 65535');
  return { host: host.toLowerCase(), port };
}

function readServerName({ tls_servername: name }: QueryOptions): Pick<Transport, 'serverName'> {
  if (name === undefined) return {};
  if (!isHostName(name)) fail('tls_servername must be a name, such as redis.example.com');
  return { serverName: name.toLowerCase() };
}

function isHostName(text: string): boolean {
  return /^[\w.-]+$/.test(text) && /[^\d.]/.test(text);
}

function readDatabase(text = ''): number {
  if (!/^\d{0,9}$/.test(text)) fail('the database must be a whole number, such as 0');
  return Number(text);
}

/** Not `URLSearchParams`, which would turn a password's `+` into a space. */
function readQuery(query: string, known: string[]): QueryOptions {
  const options: Record<string, string> = {};
  for (const pair of query.split('&').filter(Boolean)) {
    const [name = '', ...value] = pair.split('=');
    if (!known.includes(name)) {
      fail(known.length ? `its only options are ${known.join(' and ')}` : 'it takes no ?options');
    }
    options[name] = decode(value.join('='));
  }
  return options;
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return fail(`it has a stray %; ${ENCODING_ADVICE}`);
  }
}

function fail(problem: string): never {
  throw new UrlProblem(problem);
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Whether all of it is on this machine, judged from the URL's text alone. */
export function isLocal(target: RedisTarget): boolean {
  return target.kind === 'socket' || target.nodes.every(isLoopback);
}

export function isDefaultAddress(target: RedisTarget): boolean {
  return target.kind === 'server' && isLocal(target) && target.nodes[0].port === DEFAULT_PORT;
}

/** The address, with no credentials in it. */
export function addressOf(target: RedisTarget): string {
  if (target.kind === 'socket') return target.path;
  return target.nodes
    .map(({ host, port }) => `${isIPv6(host) ? `[${host}]` : host}:${port}`)
    .join();
}

/** Makes a message from Redis or the network fit for a log: one line, with no password. */
export function redact(message: string, target: RedisTarget): string {
  const passwords = [target.password, target.kind === 'sentinel' ? target.sentinel.password : ''];
  return passwords
    .reduce<string>((text, secret) => (secret ? text.replaceAll(secret, '***') : text), message)
    .replace(/\s+/g, ' ')
    .trim();
}

function isLoopback({ host }: Address): boolean {
  return host === 'localhost' || LOOPBACK.check(host, isIPv6(host) ? 'ipv6' : 'ipv4');
}

// Preloaded with `node --require`, this points Redis's default address and `.test` names at loopback
// ports that a test owns: TEST_REDIRECTS="localhost:6379=40001,redis.test:6379=40002".
// Such an address that is not listed fails without a packet being sent.
const { Socket } = process.getBuiltinModule('node:net');

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/i;
const redirects = new Map(
  (process.env.TEST_REDIRECTS ?? '').split(',').map((redirect) => redirect.split('=')),
);

function failWith(code, address) {
  const error = Object.assign(new Error(`connect ${code} ${address}`), { code });
  return { host: 'unlisted.test', lookup: (_host, _options, done) => setImmediate(done, error) };
}

function redirect(options) {
  const host = options.host ?? 'localhost';
  const isDefault = LOOPBACK.test(host) && Number(options.port) === 6379;
  if (options.path || !(isDefault || host.endsWith('.test'))) return options;

  const address = isDefault ? 'localhost:6379' : `${host}:${options.port}`;
  const port = redirects.get(address);
  if (port) return { ...options, host: '127.0.0.1', port: Number(port) };
  return { ...options, ...failWith(isDefault ? 'ECONNREFUSED' : 'ENOTFOUND', address) };
}

const dns = process.getBuiltinModule('node:dns').promises;
const { lookup } = dns;
dns.lookup = (host, options) =>
  host.endsWith('.test')
    ? Promise.reject(Object.assign(new Error(`lookup ENOTFOUND ${host}`), { code: 'ENOTFOUND' }))
    : lookup(host, options);

const connect = Socket.prototype.connect;
Socket.prototype.connect = function (...args) {
  // `net.connect` hands over its arguments as one array.
  const given = Array.isArray(args[0]) ? args[0] : args;
  if (typeof given[0] === 'object') {
    given[0] = redirect(given[0]);
  } else if (Number(given[0]) > 0) {
    const host = typeof given[1] === 'string' ? given.splice(1, 1)[0] : undefined;
    given[0] = redirect({ port: given[0], host });
  }
  return connect.apply(this, args);
};

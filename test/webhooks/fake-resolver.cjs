// Preloaded into a server: names resolve as names.json in its folder says, and no other way.
const { readFileSync } = process.getBuiltinModule('node:fs');
const dns = process.getBuiltinModule('node:dns').promises;

// A server that asked the name servers itself would skip the system's search domains.
dns.Resolver = function () {
  throw new Error('Only the system may resolve names');
};

dns.lookup = async (host) => {
  const addresses = JSON.parse(readFileSync('names.json', 'utf8'))[host];
  if (addresses) return addresses.map((address) => ({ address, family: 4 }));
  throw Object.assign(new Error(`lookup ENOTFOUND ${host}`), { code: 'ENOTFOUND' });
};

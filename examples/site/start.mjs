// Starts a CMS in ./data, fills it on the first run, and serves the magazine from it.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { seed, signIn } from './seed/seed.mjs';
import { createSite } from './src/server.mjs';

const fromHere = (path) => fileURLToPath(new URL(path, import.meta.url));

const {
  PORT = '3000',
  ADMIN_LISTEN_ADDR = '127.0.0.1:3001',
  API_LISTEN_ADDR = '127.0.0.1:3002',
  SITE_DATA = fromHere('data'),
} = process.env;
const siteUrl = `http://127.0.0.1:${PORT}`;
const adminUrl = `http://${ADMIN_LISTEN_ADDR}`;
const cmsUrl = `http://${API_LISTEN_ADDR}`;

/** The first admin's email and password, and the token that allows making that user. */
function loadAccount() {
  const file = join(SITE_DATA, 'account.json');
  if (!existsSync(file)) {
    const account = {
      email: 'admin@example.com',
      password: randomUUID(),
      setup_token: randomUUID(),
    };
    mkdirSync(SITE_DATA, { recursive: true });
    writeFileSync(file, JSON.stringify(account), { mode: 0o600 });
  }
  return JSON.parse(readFileSync(file, 'utf8'));
}

async function startCms({ setup_token }) {
  const cms = spawn(process.execPath, [fromHere('../../dist/main.js')], {
    cwd: SITE_DATA,
    stdio: ['ignore', 'pipe', 'inherit'],
    // Nothing else is passed on, so a DATABASE_URL of your shell is never filled with samples.
    env: {
      ADMIN_LISTEN_ADDR,
      API_LISTEN_ADDR,
      DATABASE_URL: 'sqlite:./onceward.db',
      MEDIA_URL: 'file:./media',
      IDEMPOTENCY_STORE: 'memory',
      LYEVE_SETUP_TOKEN: setup_token,
      LOG_LEVEL: 'error',
      SHUTDOWN_DRAIN: '0s',
    },
  });
  // The CMS asks its first user to set it up, which the seeding does here.
  createInterface(cms.stdout).on('line', (line) => {
    if (!line.includes('"context":"Setup"')) console.log(line);
  });
  cms.on('exit', (code) => process.exit(code ?? 1));
  process.on('exit', () => cms.kill());
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGQUIT']) process.on(signal, () => cms.kill());
  while (!(await fetch(`${cmsUrl}/startup`).catch(() => undefined))?.ok) await sleep(100);
}

const account = loadAccount();
await startCms(account);
// The home page is made last, so a seeding that was cut short goes on.
if (!(await fetch(`${cmsUrl}/api/v1/content/home/single`)).ok) {
  console.log('Filling the magazine…');
  await seed({ adminUrl, siteUrl, token: await signIn(adminUrl, account) });
}
createSite({ cmsUrl }).listen(Number(PORT), '127.0.0.1', () => {
  console.log(`The magazine: ${siteUrl}`);
  console.log(
    `Its console:  ${adminUrl}, as ${account.email} with the password ${account.password}`,
  );
});

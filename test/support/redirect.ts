import { fileURLToPath } from 'node:url';

const HOOK = fileURLToPath(new URL('redirect-hook.cjs', import.meta.url));

/**
 * Environment for a child process in which `localhost:6379` and `.test` names lead to the given
 * loopback ports, such as `{ 'redis.test:6379': server.port }`. Those not given lead nowhere.
 */
export function redirectEnv(ports: Record<string, number> = {}) {
  return {
    NODE_OPTIONS: `--require ${JSON.stringify(HOOK)}`,
    TEST_REDIRECTS: Object.entries(ports)
      .map(([address, port]) => `${address}=${port}`)
      .join(','),
  };
}

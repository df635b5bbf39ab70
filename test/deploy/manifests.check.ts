import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { requireCondaProgram } from '../support/conda-packages.js';
import { Cluster } from './cluster.js';

describe("the Kubernetes base, in a namespace of the 'restricted' level", () => {
  const cluster = new Cluster();
  const apply = (source: string[], input?: object) =>
    cluster.kubectl(['--namespace=cms', 'apply', '--validate=strict', ...source], input);
  let applied: string;
  let template: any;

  beforeAll(async () => {
    await cluster.start();
    await cluster.kubectl(['create', 'namespace', 'cms']);
    const levels = ['enforce', 'warn'].map(
      (mode) => `pod-security.kubernetes.io/${mode}=restricted`,
    );
    await cluster.kubectl(['label', 'namespace', 'cms', ...levels]);
    // A cluster's controllers would make this.
    await cluster.kubectl(['--namespace=cms', 'create', 'serviceaccount', 'default']);
    applied = await apply(['-k', 'deploy/kubernetes']);
    const deployment = await cluster.kubectl([
      '--namespace=cms',
      'get',
      'deployment/onceward',
      '-ojson',
    ]);
    template = JSON.parse(deployment).spec.template;
  }, 900_000);
  afterAll(() => cluster.stop());

  const applyPod = (name: string, changes = {}) =>
    apply(['-f', '-'], {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...template.metadata, name },
      spec: { ...template.spec, ...changes },
    });

  it('is applied with no warning', () => {
    expect(applied.match(/^\w+(?=.* created$)/gm)?.sort()).toEqual([
      'configmap',
      'deployment',
      'poddisruptionbudget',
      'service',
    ]);
  });

  it('makes pods that are admitted', async () => {
    expect(await applyPod('as-it-is')).toContain('created');
  });

  it('would be refused if it ran as root, or misspelt a field', async () => {
    await expect(applyPod('root', { securityContext: {} })).rejects.toThrow('violates PodSecurity');
    await expect(applyPod('typo', { hostnetwork: true })).rejects.toThrow('unknown field');
  });
});

it('has a Compose file that is valid, and in which .env overrides the defaults', () => {
  // On a copy, so that a real .env is neither needed nor read.
  const cwd = mkdtempSync(join(tmpdir(), 'onceward-compose-'));
  try {
    for (const file of ['compose.yaml', 'defaults.env']) cpSync(`deploy/${file}`, join(cwd, file));
    writeFileSync(join(cwd, '.env'), 'POSTGRES_PASSWORD=only-for-this-check\nSHUTDOWN_DRAIN=7s\n');
    const compose = requireCondaProgram('docker-compose');
    const config = execFileSync(compose, ['config', '--format=json'], { cwd, encoding: 'utf8' });
    expect(JSON.parse(config).services.onceward.environment).toMatchObject({
      SHUTDOWN_DRAIN: '7s',
      REDIS_URL: 'redis://redis:6379/0',
    });
  } finally {
    rmSync(cwd, { recursive: true });
  }
}, 300_000);

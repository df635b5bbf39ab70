import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { fromRoot } from '../../rig/paths.js';

interface Probe {
  httpGet: { path: string };
  timeoutSeconds?: number;
}

interface Container {
  readinessProbe: Probe;
  livenessProbe: Probe;
  resources: { limits: { memory: string } };
}

/** What the shipped Kubernetes deployment demands of a process. */
export interface Pod {
  readonly memoryBytes: number;
  readonly probes: { path: string; timeoutMs: number }[];
}

export function readPod(): Pod {
  const text = readFileSync(fromRoot('deploy/kubernetes/deployment.yaml'), 'utf8');
  const { spec } = parse(text) as { spec: { template: { spec: { containers: [Container] } } } };
  const [{ readinessProbe, livenessProbe, resources }] = spec.template.spec.containers;
  const [, amount, unit] = /^(\d+)(Mi|Gi)$/.exec(resources.limits.memory) ?? [];
  assert(amount, "The pod's memory limit must be in Mi or Gi");
  return {
    memoryBytes: Number(amount) * 2 ** (unit === 'Gi' ? 30 : 20),
    probes: [readinessProbe, livenessProbe].map(({ httpGet, timeoutSeconds = 1 }) => ({
      path: httpGet.path,
      timeoutMs: timeoutSeconds * 1000,
    })),
  };
}

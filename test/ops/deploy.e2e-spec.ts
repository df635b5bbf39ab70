import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { parse as parseEnv } from 'dotenv';
import { parse } from 'yaml';
import { ALL_SETTINGS } from '../../src/cms/platform/config/server-settings.js';
import { Config } from '../../src/cms/platform/config/config.js';
import { CmsProcess } from '../support/cms-process.js';

const read = (file: string) => readFileSync(`deploy/${file}`, 'utf8');

const dockerfile = read('Dockerfile');
const { services } = parse(read('compose.yaml'));
const composeSettings = parseEnv(read('defaults.env'));
const kustomization = parse(read('kubernetes/kustomization.yaml'));
const resources = kustomization.resources.map((file: string) => parse(read(`kubernetes/${file}`)));
const specOf = (kind: string) => resources.find((each: any) => each.kind === kind).spec;
const pod = specOf('Deployment').template;
const [container] = pod.spec.containers;
const podSettings = Object.fromEntries(
  kustomization.configMapGenerator[0].literals.map((line: string) => line.split('=')),
);

const portNamed = (name: string) =>
  container.ports.find((port: any) => port.name === name).containerPort;

/** The drain, 60 s for running requests, and 5 s to disconnect. */
const secondsToStop = (settings: Record<string, string>) =>
  new Config((name) => settings[name]).get('SHUTDOWN_DRAIN') / 1000 + 60 + 5;

describe('the deployment files', () => {
  const defaults = new Config(() => undefined);
  const adminPort = defaults.get('ADMIN_LISTEN_ADDR').port;
  const contentPort = defaults.get('API_LISTEN_ADDR').port;
  let cms: CmsProcess;
  beforeAll(async () => void (cms = await CmsProcess.start({ env: podSettings })));
  afterAll(() => cms.stop());

  /** The test's server has free ports in place of the default ones. */
  const urlOf = (port: number) => ({ [adminPort]: cms.adminUrl, [contentPort]: cms.apiUrl })[port];

  it.each(['startupProbe', 'livenessProbe', 'readinessProbe'])(
    'have a %s that is answered',
    async (probe) => {
      const { path, port } = container[probe].httpGet;
      const { status, body } = await cms.anonymous.get(`${urlOf(portNamed(port))}${path}`);
      expect([status, body.status]).toEqual([200, 'ok']);
    },
  );

  it("have an image whose health check passes on the server's probe, and on nothing else", async () => {
    const [, ...args]: string[] = JSON.parse(/^\s+CMD (.*)$/m.exec(dockerfile)![1]!);
    const check = (base: string) =>
      promisify(execFile)(
        process.execPath,
        args.map((arg) => arg.replace(/http:\/\/[^/]+/, base)),
      );
    expect(args[1]).toContain(`http://127.0.0.1:${adminPort}/`);
    await check(cms.adminUrl);
    await expect(check(`${cms.adminUrl}/elsewhere`)).rejects.toMatchObject({ code: 1 });
  });

  it('lead to the ports that the server opens', () => {
    const ports = [adminPort, contentPort];
    expect(specOf('Service').ports.map((port: any) => portNamed(port.targetPort))).toEqual(ports);
    expect(dockerfile).toContain(`EXPOSE ${ports.join(' ')}\n`);
    expect(read('nginx.conf').match(/(?<=listen )\d+/g)).toEqual(ports.map(String));
    expect(services.proxy.ports.map((port: string) => +port.split(':').at(-1)!)).toEqual(ports);
  });

  it('select the pods that they make', () => {
    expect(specOf('Service').selector).toEqual(pod.metadata.labels);
    expect(specOf('PodDisruptionBudget').selector.matchLabels).toEqual(pod.metadata.labels);
  });

  it('leave the server time to stop', () => {
    const { stop_grace_period } = services.onceward;
    expect(pod.spec.terminationGracePeriodSeconds).toBeGreaterThan(secondsToStop(podSettings));
    expect(parseInt(stop_grace_period)).toBeGreaterThan(secondsToStop(composeSettings));
  });

  it('set only settings that exist, and no secret in the clear', () => {
    const byReference = container.env.filter((each: any) => each.valueFrom.secretKeyRef);
    const names = [...Object.keys(composeSettings), ...byReference.map((each: any) => each.name)];
    const open = ALL_SETTINGS.filter(({ secret }) => !secret);
    expect(ALL_SETTINGS.map(({ variable }) => variable)).toEqual(expect.arrayContaining(names));
    expect(open.map(({ variable }) => variable)).toEqual(
      expect.arrayContaining(Object.keys(podSettings)),
    );
  });

  it("let Compose's .env have the last word on every setting", () => {
    const { env_file, environment } = services.onceward;
    expect(env_file).toEqual(['defaults.env', '.env']);
    expect(ALL_SETTINGS.filter(({ variable }) => variable in environment)).toEqual([]);
  });

  it('copy into the image only files that exist, and that the build context lets in', () => {
    const context = readFileSync('.dockerignore', 'utf8').match(/(?<=^!).+/gm)!;
    const copied = dockerfile
      .match(/(?<=^COPY )(?!--from).+/gm)!
      .flatMap((line) => line.split(' ').slice(0, -1));
    expect(new Set(copied)).toEqual(new Set(context));
    expect(copied.filter((file) => !existsSync(file))).toEqual([]);
  });
});

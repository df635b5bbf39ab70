import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { preload } from '../crashes/scene.js';
import { ok } from '../support/api-client.js';
import { CmsProcess } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { file, MEDIA, picture, stored, useStorage } from './support.js';

describe('onceward backup, with media', () => {
  const storage = useStorage();
  const suite = useCms('sqlite', () => ({ env: storage.env() }));
  const blobOf = ({ id }: { id: string }) => `v1/${id.slice(-2)}/${id}`;

  const backUp = (name: string, options: object = {}, env = {}) =>
    CmsProcess.launch({
      args: ['backup', join(suite.cms.folder, name)],
      env: { DATABASE_URL: suite.database.url, ...storage.env(), ...env },
      ...options,
    });
  async function outputOf(task: CmsProcess) {
    const code = await task.exited.finally(() => task.stop());
    return `${code} ${task.output}`;
  }

  it('gives each record its bytes, also if a file is deleted and another added meanwhile', async () => {
    const { root, cms } = suite;
    const image = await stored(root, file('a.png', await picture(300, 300).png().toBuffer()));
    const doomed = await stored(root, file('doomed', 'b'));
    const task = await backUp('copy.db', { nodeArgs: preload('../media/backup-gate.mjs') });
    await eventually(() => expect(existsSync(join(task.folder, 'reached'))).toBe(true));
    await ok(root.delete(`${MEDIA}/${doomed.id}`));
    await eventually(async () => expect(await storage.contents()).not.toContain(blobOf(doomed)));
    const late = await stored(root, file('late', 'c'));
    writeFileSync(join(task.folder, 'open'), '');
    expect(await outputOf(task)).toMatch(
      /^0 Backed up .*\nCopied the media files, 2 in all, .*\n$/,
    );
    const made = readdirSync(cms.folder).filter((name) => name.startsWith('copy'));
    expect(made.sort()).toEqual(['copy.db', 'copy.db.media']);

    const path = join(cms.folder, 'copy.db');
    const env = { DATABASE_URL: `sqlite:${path}`, MEDIA_URL: `file:${path}.media` };
    const restored = root.on(await suite.replica({ env }));
    expect((await ok(restored.get(MEDIA))).data).toEqual([late, image]);
    expect((await restored.get(late.url)).text).toBe('c');
    expect((await restored.get(`${image.url}?size=small`)).status).toBe(200);
  });

  it('names a file whose bytes are lost, as does the server', async () => {
    const lost = await stored(suite.root, file('lost', 'a'));
    rmSync(join(storage.env().MEDIA_URL.replace('file:', ''), blobOf(lost)));
    expect(await outputOf(await backUp('lost.db'))).toMatch(new RegExp(`Warning: .*${lost.id}`));
    const missing = { status: 500, body: { error: "the file's bytes are missing" } };
    expect(await suite.root.get(lost.url)).toMatchObject(missing);
  });

  it('says that it leaves a bucket alone', async () => {
    await stored(suite.root, file('a', 'a'));
    const env = { MEDIA_URL: 's3://files', AWS_ENDPOINT_URL: 'http://s3.test' };
    const output = await outputOf(await backUp('s3.db', {}, env));
    expect(output).toMatch(/^0 [^]*bucket files, which was not copied/);
  });
});

import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '../platform/errors/boot.error.js';
import { DEFINITION_FOLDERS, isSchemaFile } from '../schema-files/file-paths.js';
import { LOCALES_FILE, RULES_FILE, type Files } from '../schema-files/file-paths.js';

const PLANS = '.plans';

/** The folder that `onceward schema pull` writes. */
export class SchemaFolder {
  constructor(private readonly root: string) {}

  async read(): Promise<Files> {
    const settings = [LOCALES_FILE, RULES_FILE].filter((path) => existsSync(join(this.root, path)));
    const files: Files = {};
    for (const path of [...(await this.definitionPaths()), ...settings]) {
      files[path] = await this.readJson(path);
    }
    if (Object.keys(files).length > 0) return files;
    throw new Error(`${this.root} has no schema files. "onceward schema pull" writes them.`);
  }

  /** Also deletes the definitions that `files` lacks, and gives their paths. */
  async replace(files: Files): Promise<string[]> {
    if (!Object.keys(files).every(isSchemaFile))
      throw new Error('The server sent an unknown kind of file.');

    const stale = (await this.definitionPaths()).filter((path) => !(path in files));
    for (const path of stale) {
      const content = (await this.readJson(path)) as { fields?: unknown } | null;
      if (Array.isArray(content?.fields)) continue;
      throw new Error(`${join(this.root, path)} is no definition. Give --dir a folder of its own.`);
    }
    for (const path of stale) await rm(join(this.root, path));
    for (const [path, content] of Object.entries(files)) {
      await this.write(path, `${JSON.stringify(content, null, 2)}\n`);
    }
    return stale;
  }

  /** The plan of the last diff from this folder against that server and tenant. */
  async planFor(target: string): Promise<string | undefined> {
    const path = join(this.root, planPath(target));
    return existsSync(path) ? readFile(path, 'utf8') : undefined;
  }

  async keepPlan(target: string, plan: string): Promise<void> {
    await this.write(`${PLANS}/.gitignore`, '*\n');
    await this.write(planPath(target), plan);
  }

  dropPlan(target: string): Promise<void> {
    return rm(join(this.root, planPath(target)), { force: true });
  }

  private async definitionPaths(): Promise<string[]> {
    const paths: string[] = [];
    for (const folder of DEFINITION_FOLDERS.filter((name) => existsSync(join(this.root, name)))) {
      // Editors and macOS leave hidden files beside the real ones.
      const names = (await readdir(join(this.root, folder))).filter((name) =>
        /^[^.].*\.json$/.test(name),
      );
      paths.push(...names.sort().map((name) => `${folder}/${name}`));
    }
    return paths;
  }

  private async readJson(path: string): Promise<unknown> {
    const file = join(this.root, path);
    try {
      return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file)));
    } catch (cause) {
      throw new Error(`${file} is not JSON in UTF-8: ${messageOf(cause)}`, { cause });
    }
  }

  private async write(path: string, text: string): Promise<void> {
    const file = join(this.root, path);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text);
  }
}

const planPath = (target: string): string => `${PLANS}/${hash('sha256', target).slice(0, 16)}`;

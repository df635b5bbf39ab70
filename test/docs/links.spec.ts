import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from '@jest/globals';

const PAGES = readdirSync('docs', { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const prose = (path: string) => readFileSync(path, 'utf8').replace(/^```.*?^```/gms, '');

function anchorsOf(path: string) {
  return [...prose(path).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

it('the README links to every page of the docs', () => {
  expect(PAGES.filter((page) => !prose('README.md').includes(`(${page})`))).toEqual([]);
});

it('every link between pages leads somewhere', () => {
  const broken = ['README.md', 'CHANGELOG.md', ...PAGES].flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(
      ([link, file, anchor]) => {
        const target = file === '' ? page : join(dirname(page), file);
        const leads = existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
        return leads ? [] : `${page}: ${link}`;
      },
    ),
  );
  expect(broken).toEqual([]);
});

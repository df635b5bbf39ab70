import { belongsTo, field, manyToMany, TestType } from '../content/support.js';
import { file, picture, stored } from '../media/support.js';
import { ok, type ApiClient } from '../support/api-client.js';
import type { CmsSuite } from '../support/cms-suite.js';

export const OPEN = { public_read: true, with_draft_publish: true, with_soft_delete: true };
const localized = true;

export const inverse = (name: string, of: { name: string }, via: string, kind = 'has_many') =>
  belongsTo(name, of, { relation_type: kind, via });

/** A tenant of its own with two locales, and types that reach each other in every way. */
export async function magazineIn({ root, cms }: CmsSuite, slug: string) {
  await ok(root.post('/api/admin/tenants', { slug, name: slug }));
  const admin = root.inTenant(slug);
  await ok(admin.put('/api/admin/localization/locales', { enabled_locales: ['en', 'fr'] }));
  const [author, tag, article] = ['author', 'tag', 'article'].map(
    (name) => new TestType(admin, name),
  ) as [TestType, TestType, TestType];
  const component = (name: string, fields: object[]) =>
    ok(admin.post('/api/admin/components', { name, fields }));

  const named = [field('name', 'text', { localized }), field('note', 'text', { private: true })];
  const authorFields = [...named, field('avatar', 'media')];
  await ok(author.change(authorFields, OPEN));
  await ok(tag.change(named, OPEN));
  await component('credit', [belongsTo('by', author), field('logo', 'media')]);
  await component('quote', [
    field('text'),
    field('aside', 'text', { private: true }),
    belongsTo('source', author, { private: true }),
    belongsTo('speaker', author),
    manyToMany('topics', tag),
  ]);
  await component('photo', [
    field('image', 'media'),
    field('credit', 'component', { component: 'credit' }),
  ]);
  await ok(
    article.change(
      [
        ...named,
        field('gallery', 'media', { multiple: true }),
        field('body', 'blocks', { components: ['quote', 'photo'], localized }),
        belongsTo('author', author),
        belongsTo('checker', author, { private: true }),
        { ...manyToMany('tags', tag), localized },
      ],
      OPEN,
    ),
  );
  const others = [
    inverse('articles', article, 'author'),
    inverse('latest', article, 'author', 'has_one'),
    inverse('checked', article, 'checker'),
  ];
  await ok(author.change([...authorFields, ...others], OPEN));
  await ok(tag.change([...named, inverse('articles', article, 'tags')], OPEN));
  return { admin, anonymous: cms.anonymous.inTenant(slug), author, tag, article };
}

export type Magazine = Awaited<ReturnType<typeof magazineIn>>;

export async function addImage(admin: ApiClient, name: string, isPublic = true, width = 8) {
  const bytes = await picture(width, 2 * width)
    .png()
    .toBuffer();
  return stored(admin, file(name, bytes), ['public', String(isPublic)]);
}

export const tokenFor = async (client: ApiClient, type: TestType, id: string): Promise<string> =>
  (await ok(client.post(`${type.url}/${id}/preview`))).token;

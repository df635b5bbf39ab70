import { ok, type ApiClient } from '../support/api-client.js';

const field = (name: string, field_type: string, more = {}) => ({ name, field_type, ...more });
const relation = (name: string, relation_to: string, relation_type: string, more = {}) =>
  field(name, 'relation', { relation_to, relation_type, ...more });

export const LOCALES = { enabled_locales: ['en', 'fr'] };

export const COMPONENTS = [
  {
    name: 'quote',
    fields: [field('text', 'text', { required: true }), field('source', 'text', { private: true })],
  },
  { name: 'figure', fields: [field('image', 'media')] },
];

const AUTHOR = {
  name: 'author',
  fields: [field('name', 'text', { required: true }), field('avatar', 'media')],
};

export const TYPES = [
  {
    name: 'article',
    with_draft_publish: true,
    fields: [
      field('title', 'text', { required: true, localized: true }),
      field('slug', 'uid', { required: true, unique: true, from: 'title' }),
      field('views', 'integer', { default: 0, validation: [{ rule: 'min', params: { min: 0 } }] }),
      field('tone', 'text', {
        validation: [{ rule: 'enum', params: { values: ['dry', 'say "hi"'] } }],
      }),
      field('tags', 'text', { multiple: true }),
      field('fee', 'number', { private: true }),
      field('body', 'blocks', { components: ['quote', 'figure'] }),
      relation('author', 'author', 'belongs_to'),
      relation('related', 'article', 'many_to_many'),
    ],
  },
  {
    ...AUTHOR,
    fields: [...AUTHOR.fields, relation('articles', 'article', 'has_many', { via: 'author' })],
  },
  { name: 'note', fields: [field('text', 'text')] },
];

/** Defines all of the above, and gives an editor's API key. */
export async function defineSchema(admin: ApiClient): Promise<string> {
  await ok(admin.put('/api/admin/localization/locales', LOCALES));
  for (const component of COMPONENTS) await ok(admin.post('/api/admin/components', component));
  for (const type of [AUTHOR, ...TYPES]) await ok(admin.post('/api/admin/schemas', type));
  return (await ok(admin.post('/api/admin/api-keys', { name: 'site', roles: ['editor'] }))).raw_key;
}

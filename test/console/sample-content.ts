import { ok, type ApiClient } from '../support/api-client.js';

export const POSTS = '/api/v1/content/post';

/** Defines `author`, `tag` and `post`, which has a field of every type, and writes a few entries. */
export async function addSampleContent(admin: ApiClient) {
  const define = (definition: object) => ok(admin.post('/api/admin/schemas', definition));
  const write = (type: string, data: object) => ok(admin.post(`/api/v1/content/${type}`, { data }));
  const name = { name: 'name', field_type: 'text', required: true };
  const relation = { field_type: 'relation', relation_type: 'belongs_to' };

  await define({ name: 'author', display_name: 'Authors', fields: [name] });
  await define({ name: 'tag', display_name: 'Tags', fields: [name] });
  await define({
    name: 'post',
    display_name: 'Posts',
    with_draft_publish: true,
    fields: [
      { name: 'title', field_type: 'text', required: true },
      { name: 'slug', field_type: 'uid', unique: true },
      { name: 'body', field_type: 'rich_text' },
      {
        name: 'section',
        field_type: 'text',
        default: 'news',
        validation: [{ rule: 'enum', params: { values: ['news', 'guides'] } }],
      },
      {
        name: 'minutes',
        field_type: 'number',
        validation: [{ rule: 'range', params: { min: 1, max: 60 } }],
      },
      { name: 'featured', field_type: 'boolean' },
      { name: 'contact', field_type: 'email' },
      { name: 'source', field_type: 'url' },
      { name: 'due', field_type: 'date' },
      { name: 'live_at', field_type: 'datetime' },
      { name: 'meta', field_type: 'json' },
      { ...relation, name: 'author', relation_to: 'author' },
      { ...relation, name: 'tags', relation_to: 'tag', relation_type: 'many_to_many' },
    ],
  });

  const author = await write('author', { name: 'Editorial team' });
  const tags = [await write('tag', { name: 'Releases' }), await write('tag', { name: 'Payments' })];
  const post = await write('post', {
    title: 'Launch post',
    slug: 'launch',
    body: 'We are live.',
    minutes: 4,
    author: author.id,
    tags: tags.map(({ id }) => id),
  });
  return { author, tags, post };
}

import { createClient } from 'onceward/client';
import { ARTICLES, AUTHORS, CATEGORIES, homePage } from './content.mjs';
import { drawLandscape } from './pictures.mjs';
import * as schema from './schema.mjs';

/** Gives the admin's token. On a new CMS it makes that admin first. */
export async function signIn(adminUrl, { email, password, setup_token }) {
  const cms = createClient({ url: adminUrl });
  const { setup_required } = await cms.request('/api/admin/setup');
  const path = setup_required ? 'setup' : 'auth/login';
  const body = { email, password, ...(setup_required && { setup_token }) };
  return (await cms.request(`/api/admin/${path}`, { method: 'POST', body })).token;
}

/** Defines the magazine's types and writes its content. Each create has a key, so it can run again. */
export async function seed({ adminUrl, siteUrl, token }) {
  const cms = createClient({ url: adminUrl, token });
  const admin = (method, path, body, name) =>
    cms.request(`/api/admin/${path}`, { method, body, key: name && `seed-${name}` });

  async function upload(name, picture, alt) {
    const form = new FormData();
    form.set('public', 'true');
    form.set('alt_text', alt);
    form.set('file', new Blob([await drawLandscape(picture)]), `${name}.jpg`);
    return (await admin('POST', 'media', form, `file-${name}`))[0].id;
  }

  async function create(type, name, data, french) {
    const { id } = await admin('POST', `entries/${type}`, { data }, `${type}-${name}`);
    if (french) await admin('PUT', `entries/${type}/${id}?locale=fr`, { data: french });
    return id;
  }

  await admin('PUT', 'localization/locales', schema.LOCALES);
  for (const block of schema.ARTICLE_BLOCKS) await admin('POST', 'components', block);
  const category = {
    ...schema.CATEGORY,
    fields: [...schema.CATEGORY.fields, schema.CATEGORY_ARTICLES],
  };
  for (const type of [schema.AUTHOR, schema.CATEGORY, schema.article(siteUrl), category]) {
    await admin('POST', 'schemas', type);
  }
  for (const block of schema.HOME_BLOCKS) await admin('POST', 'components', block);
  await admin('POST', 'schemas', schema.home(siteUrl));

  const ids = {};
  for (const [name, { en, fr }] of Object.entries(CATEGORIES)) {
    ids[name] = await create('category', name, en, fr);
  }
  for (const [name, { picture, en, fr }] of Object.entries(AUTHORS)) {
    ids[name] = await create(
      'author',
      name,
      { ...en, avatar: await upload(name, picture, '') },
      fr,
    );
  }
  for (const [name, { picture, alt, author, categories, en, fr }] of Object.entries(ARTICLES)) {
    const shared = {
      cover: await upload(name, picture, alt),
      author: ids[author],
      categories: categories.map((each) => ids[each]),
    };
    ids[name] = await create('article', name, { ...en, ...shared }, fr);
  }
  const { en, fr } = homePage(ids);
  await create('home', 'page', en, fr);
}

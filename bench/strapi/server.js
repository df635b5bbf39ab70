// Starts Strapi, and sends the process that forked it an API token with full access.
const { mkdirSync } = require('node:fs');
const { createStrapi } = require('@strapi/strapi');

async function start() {
  mkdirSync('public/uploads', { recursive: true });
  const strapi = await createStrapi().start();
  const token = await strapi
    .service('admin::api-token')
    .create({ name: 'bench', type: 'full-access', lifespan: null });
  process.send(token.accessKey);
}

void start();

// Serves Payload's REST API without Next.js, and sends the process that forked it an API key.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { postgresAdapter } from '@payloadcms/db-postgres';
import { pushDevSchema } from '@payloadcms/drizzle';
import { buildConfig, getPayload, handleEndpoints } from 'payload';

const title = { name: 'title', type: 'text', required: true };
const body = { name: 'body', type: 'textarea' };
const name = { name: 'name', type: 'text' };

const config = await buildConfig({
  secret: process.env.SECRET,
  telemetry: false,
  db: postgresAdapter({ pool: { connectionString: process.env.DATABASE_URL } }),
  collections: [
    { slug: 'users', auth: { useAPIKey: true }, fields: [] },
    { slug: 'posts', fields: [title, body] },
    { slug: 'media', upload: { disableLocalStorage: true }, fields: [] },
    { slug: 'category', fields: [name] },
    { slug: 'author', fields: [name, { name: 'avatar', type: 'upload', relationTo: 'media' }] },
    {
      slug: 'article',
      fields: [
        title,
        body,
        { name: 'author', type: 'relationship', relationTo: 'author' },
        { name: 'categories', type: 'relationship', relationTo: 'category', hasMany: true },
      ],
    },
  ],
});

const payload = await getPayload({ config });
// In production it expects migrations to have made the tables.
await pushDevSchema(payload.db);
const apiKey = randomUUID();
const user = { email: 'bench@example.com', password: randomUUID(), enableAPIKey: true, apiKey };
await payload.create({ collection: 'users', data: user });

const server = createServer(async (incoming, outgoing) => {
  const { method, url, headers } = incoming;
  const sent = method === 'GET' ? undefined : await buffer(incoming);
  const request = new Request(`http://127.0.0.1${url}`, { method, headers, body: sent });
  const response = await handleEndpoints({ config, request });
  const bytes = Buffer.from(await response.arrayBuffer());
  const length = { 'content-length': bytes.length };
  outgoing.writeHead(response.status, { ...Object.fromEntries(response.headers), ...length });
  outgoing.end(bytes);
});
// The load's connections wait while the other side takes its turns.
server.keepAliveTimeout = 0;
server.listen(Number(process.env.PORT), '127.0.0.1', () => process.send(apiKey));

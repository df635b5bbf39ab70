import { ok } from '../../../test/support/api-client.js';
import { CmsProcess } from '../../../test/support/cms-process.js';

/** The noisy tenant's types. */
export const TYPES = {
  page: { name: 'page', fields: [{ name: 'link', field_type: 'url' }] },
  tree: { name: 'tree', fields: [{ name: 'nodes', field_type: 'json' }] },
  post: {
    name: 'post',
    fields: [
      { name: 'title', field_type: 'text' },
      { name: 'body', field_type: 'rich_text' },
      { name: 'series', field_type: 'text', indexed: true },
    ],
  },
  comment: {
    name: 'comment',
    fields: [
      {
        name: 'page',
        field_type: 'relation',
        relation_to: 'page',
        relation_type: 'belongs_to',
        required: true,
        on_delete: 'cascade',
      },
    ],
  },
  wide: {
    name: 'wide',
    fields: Array.from({ length: 200 }, (_, at) => ({
      name: `f${at}`,
      field_type: 'number',
      indexed: true,
      default: at,
    })),
  },
};

export const QUIET_TITLE = 'A quiet post';
export const SETTINGS = { JWT_EXPIRY_SECS: '86400' };

/** What every copy of the database holds. */
export interface Install {
  /** The `Authorization` header of a super admin, of a third tenant. */
  readonly root: string;
  readonly noisy: Tenant;
  readonly quiet: Tenant;
}

interface Tenant {
  /** Its admin's `Authorization` header. */
  readonly admin: string;
  readonly tenantId: string;
  /** The noisy tenant's one page, or the quiet one's post. */
  readonly entryId: string;
}

interface Created {
  id: string;
}

export async function install(databaseUrl: string): Promise<Install> {
  const env = { ...SETTINGS, DATABASE_URL: databaseUrl };
  const cms = await CmsProcess.start({ env });
  try {
    const root = await cms.setUp();
    const addTenant = async (
      slug: string,
      types: object[],
      type: string,
      data: object,
    ): Promise<Tenant> => {
      const tenant = (await ok(root.post('/api/admin/tenants', { slug, name: slug }))) as Created;
      const admin = await cms.addUser(root.inTenant(slug), 'admin');
      for (const definition of types) await ok(admin.post('/api/admin/schemas', definition));
      const entry = (await ok(admin.post(`/api/v1/content/${type}`, { data }))) as Created;
      return { admin: admin.headers.authorization ?? '', tenantId: tenant.id, entryId: entry.id };
    };
    const noisy = await addTenant('noisy', Object.values(TYPES), 'page', {});
    const quiet = await addTenant('quiet', [TYPES.post], 'post', { title: QUIET_TITLE });
    // A clean stop leaves all of SQLite's data in its one file.
    await cms.kill('SIGTERM');
    return {
      root: root.headers.authorization ?? '',
      noisy,
      quiet,
    };
  } finally {
    await cms.stop();
  }
}

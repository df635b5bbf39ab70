import { fileURLToPath } from 'node:url';
import { describe, expect, it } from '@jest/globals';
import {
  belongsTo,
  editorKey,
  expectRefused,
  field,
  manyToMany,
  TestType,
  times,
} from '../content/support.js';
import { ok, type ApiClient } from '../support/api-client.js';
import { useCms, type CmsSuite } from '../support/cms-suite.js';
import { multipart } from '../support/multipart.js';
import { eventually } from '../support/waiting.js';
import { number, row, text, textRow, workbook } from './workbooks.js';

/** The server with the hooks of the extensions' tests. */
const SERVER = {
  main: fileURLToPath(new URL('../extensions/server.mjs', import.meta.url)),
  env: { IDEMPOTENCY_LOCK_TTL: '2s' },
};

const SKU = field('sku', 'text', { unique: true });
const PRODUCT = [
  SKU,
  field('title', 'text', { required: true, label: 'Name' }),
  field('price', 'number'),
  field('in_stock', 'boolean'),
  field('released', 'date'),
];
const LAMP = {
  sku: 'A-1',
  title: 'Lamp, red',
  price: 19.9,
  in_stock: true,
  released: '2030-03-14',
};

type Content = string | Buffer;

function helpers(suite: CmsSuite) {
  const send = (
    type: TestType,
    content: Content,
    options = {},
    client = suite.root,
    key?: string,
  ) => {
    const { body, headers } = multipart(...Object.entries<string>(options), [
      'file',
      { filename: 'a', content },
    ]);
    return client.post(`${type.url}/import`, body, { headers, key });
  };
  const ended = (id: string, client = suite.root) =>
    eventually(async () => {
      const report = await ok(client.get(`/api/v1/imports/${id}`));
      expect(report.state).toMatch(/done|refused/);
      return report;
    }, 90_000);
  const run = async (type: TestType, content: Content, options = {}, client?: ApiClient) =>
    ended((await ok(send(type, content, options, client))).id, client);
  const define = (fields: object[] = PRODUCT, options = {}) =>
    TestType.define(suite.root, fields, options);
  const stored = async (type: TestType) =>
    (await ok(type.get('?sort=sku'))).map(({ data }: any) => data);
  return { send, ended, run, define, stored };
}

const refused = (...errors: [number | null, string | null, RegExp][]) => ({
  state: 'refused',
  created: 0,
  updated: 0,
  errors: errors.map(([row, field, cause]) => ({
    row,
    field,
    message: expect.stringMatching(cause),
  })),
});

describe('spreadsheets on sqlite', () => {
  const suite = useCms('sqlite', SERVER);
  const { send, ended, run, define, stored } = helpers(suite);

  it.each([
    ['commas', 'sku,title,price,in_stock,released\nA-1,"Lamp, red",19.9,true,2030-03-14'],
    [
      'semicolons, a BOM, a title, labels and empty rows',
      '\uFEFFPrices;;\r\n\r\nSKU ;Name;Price;In stock;Released;\r\n;;\r\nA-1; Lamp, red ;19,90;yes;14.03.2030;\r\n;;;;;\r\n',
    ],
    [
      'tabs in UTF-16',
      Buffer.from(
        '\uFEFFsku\ttitle\tprice\tinStock\treleased\nA-1\tLamp, red\t$19.90\tTRUE\t3/14/2030',
        'utf16le',
      ),
    ],
    [
      "a workbook's second sheet",
      workbook({
        sheets: {
          Notes: textRow('Title', 'Our prices'),
          Data:
            textRow('sku', 'title', 'price', 'in_stock', 'released') +
            row(
              text('A-1'),
              text('Lamp, red'),
              number(19.9),
              '<c t="b"><v>1</v></c>',
              number(47556, 1),
            ),
        },
        formats: [14],
      }),
    ],
  ])('reads %s', async (_what, content) => {
    const type = await define();
    expect(await run(type, await content)).toMatchObject({
      state: 'done',
      total: 1,
      created: 1,
      errors: [],
    });
    expect(await stored(type)).toEqual([LAMP]);
  });

  it('refuses what is ambiguous, and names the options that then settle it', async () => {
    const type = await define();
    const file = 'title;price;released\nLamp;1,234;03/04/2030';
    expect(await run(type, file)).toMatchObject(
      refused([2, 'price', /"1,234".*decimal=comma/], [2, 'released', /date_order=dmy/]),
    );
    await run(type, file, { decimal: 'comma', date_order: 'mdy' });
    expect(await stored(type)).toEqual([{ title: 'Lamp', price: 1.234, released: '2030-03-04' }]);
  });

  it('refuses a file that it would otherwise misread', async () => {
    const type = await define();
    const sheet = textRow('title') + textRow('a');
    const cases: [Content, ...Parameters<typeof refused>[0]][] = [
      ['', null, null, /empty/],
      ['title,prise\na,1', 1, 'columns', /"prise" names no field/],
      ['title,Name\na,b', 1, 'columns', /are both title/],
      [`title,price\n${'a,1\n'.repeat(6)}b,19,90`, 8, null, /column C, which has no header/],
      ['title,price,sku\na,1,x\nb,1', 3, null, /only 2 of the header's 3/],
      ['title,price\na,1\n"b,1\nc,2', 3, null, /never closed/],
      ['title,price\na,1\nTotal,1', 3, null, /totals/],
      ['title,sku\na,4.00638E+12', 2, 'sku', /lost digits/],
      ['title\n#N/A', 2, 'title', /spreadsheet's error/],
      ['id,title\n7,a', 2, 'id', /names no entry/],
      [await workbook({ sheets: { A: sheet, B: sheet } }), null, null, /"A" and "B" both fit/],
      [
        await workbook({ sheets: { A: sheet }, afterRows: '<mergeCell ref="A2:A3"/>' }),
        3,
        null,
        /A2:A3 are merged/,
      ],
      [
        await workbook({ sheets: { A: textRow('title') + row('<c><f>1+1</f></c>') } }),
        2,
        'title',
        /never calculated/,
      ],
    ];
    for (const [content, ...error] of cases)
      expect(await run(type, content)).toMatchObject(refused(error));
    expect(await type.count()).toBe(0);
  });

  it('maps columns, and in a dry run counts and writes nothing', async () => {
    const type = await define();
    const [file, columns] = ['Artikel;Notiz\nLampe;alt', '{"Artikel":"title","Notiz":null}'];
    expect(await run(type, file, { columns, dry_run: 'true' })).toMatchObject({
      state: 'done',
      created: 1,
      columns: [
        { header: 'Artikel', field: 'title', sample: ['Lampe'] },
        { header: 'Notiz', field: null },
      ],
    });
    const { body, headers } = multipart(['file', { filename: 'a', content: 'title\na' }]);
    await ended((await ok(suite.root.post(`${type.url}/import?dry_run`, body, { headers }))).id);
    expect(await type.count()).toBe(0);
  });

  it('refuses bad options and a file past the size limit at once, and starts once for a key', async () => {
    const type = await define();
    for (const [name, value] of Object.entries({
      match: 'title',
      locale: 'xx',
      dry_run: 'ture',
      columns: '[]',
      time_zone: 'Mars',
      encoding: 'x',
    })) {
      await expectRefused(send(type, 'title\na', { [name]: value }), 422, name);
    }
    const headers = {
      'content-type': 'multipart/form-data; boundary=b',
      'content-length': String(2 ** 30),
      connection: 'close',
    };
    expect((await suite.root.post(`${type.url}/import`, '', { headers })).body.error).toMatch(
      /larger than 536870912 bytes/,
    );

    const keyed = (content: string) => send(type, content, {}, suite.root, 'once');
    const first = await keyed('title\na');
    expect(await keyed('title\na')).toMatchObject({ status: 202, body: first.body });
    expect((await keyed('title\nb')).status).toBe(422);
    await ended(first.body.id);
    expect(await type.count()).toBe(1);
  });

  it("finds a relation's targets by a unique field", async () => {
    const tags = await define([
      field('slug', 'uid', { unique: true }),
      field('code', 'text', { unique: true }),
    ]);
    const [red, big] = await tags.addMany([{ slug: 'red', code: 'big' }, { slug: 'big' }]);
    const type = await define([SKU, belongsTo('colour', tags), manyToMany('tags', tags)]);
    expect(await run(type, 'sku,colour\na,big\nb,blue')).toMatchObject(
      refused([2, 'colour', /fits two/], [3, 'colour', /slug or code "blue"/]),
    );
    await run(type, 'sku,colour,tags.slug\na,red,"big, red"');
    const [{ data }] = await ok(type.get('?populate=tags'));
    expect(data).toMatchObject({ colour_id: red, tags: [{ id: big }, { id: red }] });
  });

  it('refuses in the check what only the stored entries or far rows show', async () => {
    const tags = await define([SKU]);
    const type = await define([
      field('code', 'text', { unique: true, default: 'none' }),
      field('extra', 'json', { unique: true }),
      belongsTo('tag', tags),
    ]);
    await type.add({ code: 'taken' });
    const gone = '01900000-0000-7000-8000-000000000000';
    const between = times(1000, (at) => `${at};;`);
    const file = ['code;extra;tag', ';{"a":1,"b":2};', ...between];
    file.push(';1;', 'x;{"b":2,"a":1};', 'taken;;', `y;;${gone}`);
    expect(await run(type, file.join('\n'))).toMatchObject(
      refused(
        [1003, 'code', /row 2 has the same/],
        [1004, 'extra', /row 2 has the same/],
        [1005, 'code', /another entry has/],
        [1006, 'tag', /not an entry/],
      ),
    );
    expect(await type.count()).toBe(1);
  });

  it('mixes updates with creates, and numbers the slugs that it makes', async () => {
    const type = await define([...PRODUCT, field('slug', 'uid', { from: 'title', unique: true })]);
    await type.addMany(times(30, (at) => ({ sku: `A-${at}`, title: at ? `Old ${at}` : 'Lamp' })));
    const lines = times(30, (at) => `A-${at},New\nB-${at},${at < 2 ? 'Lamp' : `Cup ${at}`}`);
    const file = ['sku,title', ...lines].join('\n');
    expect(await run(type, file.replace('A-25,New', 'A-25,'), { match: 'sku' })).toMatchObject(
      refused([52, 'title', /required/]),
    );
    expect(await ok(type.get('?filters[title]=New'))).toEqual([]);

    expect(await run(type, file, { match: 'sku' })).toMatchObject({ created: 30, updated: 30 });
    const made = await ok(
      type.get('?filters[sku][in]=B-0&filters[sku][in]=B-1&filters[sku][in]=B-2&sort=sku'),
    );
    expect(made.map(({ data }: any) => data.slug)).toEqual(['lamp-2', 'lamp-3', 'cup-2']);
  });

  it('obeys hooks, in the check too', async () => {
    const [type, notes] = [new TestType(suite.root, 'product'), new TestType(suite.root, 'note')];
    await ok(notes.change([field('text')]));
    await ok(
      type.change([
        ...PRODUCT,
        field('sale_price', 'number'),
        field('slug', 'text', { required: true }),
      ]),
    );
    const header = 'title,price,sale_price\nRed Lamp,5,4\n';
    expect(await run(type, `${header}b,5,6\nthrows later,,\nc,5,6`)).toMatchObject(
      refused([3, 'sale_price', /above the price/], [4, null, /Products.note failed: too late/]),
    );
    expect(await notes.count()).toBe(0);
    await run(type, header);
    expect([await stored(type), await notes.count()]).toMatchObject([[{ slug: 'red-lamp' }], 1]);
  });

  it("obeys access rules and a key's actions, and shows a report only to its sender and admins", async () => {
    const type = await define(PRODUCT, { with_draft_publish: true });
    await type.add(LAMP);
    const rule = {
      role: 'clerk',
      schema_name: type.name,
      actions: ['read', 'create', 'update'],
      own: true,
      field_mask: ['price'],
    };
    await ok(suite.root.post('/api/admin/permissions', rule));
    const clerk = await suite.cms.addUser(suite.root, 'clerk');
    const match = { match: 'sku' };
    expect(await run(type, 'title,price\na,1', {}, clerk)).toMatchObject(
      refused([1, 'columns', /"price" names no field/]),
    );
    expect(await run(type, 'sku,title\nA-1,Mine', match, clerk)).toMatchObject(
      refused([2, 'sku', /unique/]),
    );
    expect(await run(type, 'title,_status\na,\nb,published', {}, clerk)).toMatchObject(
      refused([3, null, /action publish/]),
    );
    const { id } = await run(type, 'sku,title\nB-1,Mine', match, clerk);
    expect(await stored(type)).toEqual([{ ...LAMP, _status: 'published' }]);
    const all = await clerk.get(
      `${type.url}/export?filters[_status][ne]=published&fields=sku,_status`,
    );
    expect(all.text).toMatch(/^\uFEFFid,sku,_status\r\n[\w-]+,B-1,draft\r\n$/);
    expect((await clerk.get(`${type.url}/export`)).text).not.toMatch(/price|A-1/);

    const key = await editorKey(suite, { actions: ['read', 'update'] });
    expect(await run(type, 'sku,title\nA-1,New\nC-1,New', match, key)).toMatchObject(
      refused([3, null, /action create/]),
    );
    expect(
      (await send(type, 'title\na', {}, await editorKey(suite, { actions: ['read'] }))).status,
    ).toBe(403);
    await ok(suite.root.post('/api/admin/tenants', { slug: 'other', name: 'Other' }));
    const readers = [suite.root, key, suite.root.inTenant('other')];
    const responses = await Promise.all(readers.map((each) => each.get(`/api/v1/imports/${id}`)));
    expect(responses.map(({ status }) => status)).toEqual([200, 404, 404]);
  });

  it('writes translations, and an export of them changes none', async () => {
    await ok(suite.root.put('/api/admin/localization/locales', { enabled_locales: ['en', 'fr'] }));
    const type = await define([SKU, field('title', 'text', { localized: true })], {
      with_draft_publish: true,
    });
    const [a, b] = await type.addMany(['a', 'b', 'c'].map((sku) => ({ sku, title: 'Lamp' })));
    const french = { match: 'sku', locale: 'fr' };
    expect(
      await run(type, 'sku,title,_status\na,Lampe,\nb,Brouillon,draft\nc,,', french),
    ).toMatchObject({ updated: 2, unchanged: 1 });
    const titles = [
      await type.data(a!),
      await type.data(a!, '?locale=fr'),
      await type.data(b!, '?locale=fr'),
    ];
    expect(titles.map(({ title }) => title)).toEqual(['Lamp', 'Lampe', 'Brouillon']);
    expect(
      await run(type, (await type.get('/export?locale=fr')).bytes, { locale: 'fr' }),
    ).toMatchObject({ state: 'done', unchanged: 3 });
  });

  it('stops, and says how far it came, if a row no longer passes when it is written', async () => {
    const type = new TestType(suite.root, 'parcel');
    await ok(
      type.change([field('code'), field('slow', 'boolean'), field('refused_visit', 'number')]),
    );
    expect(await run(type, 'code,slow,refused_visit\na,yes,\nb,,2\nc,,')).toMatchObject({
      ...refused([3, 'code', /taken by now/], [null, null, /up to row 2 are written/]),
      created: 1,
    });
    expect(await type.count()).toBe(1);
  });
});

describe('spreadsheets on postgres', () => {
  const suite = useCms('postgres', SERVER);
  const { send, ended, run, define, stored } = helpers(suite);

  it('checks all rows before it writes any, and updates in place by a unique field', async () => {
    const type = await define();
    await type.add(LAMP);
    const lines = times(1200, (at) => `B-${at},Cup,1`);
    const file = (...more: string[]) => ['sku,title,price', ...lines, ...more].join('\n');
    expect(await run(type, file('A-1,Lamp,1', 'B-0,Again,1', 'C-1,,1', 'C-2,Mat,x'))).toMatchObject(
      refused(
        [1202, 'sku', /match=sku/],
        [1203, 'sku', /row 2 has the same/],
        [1204, 'title', /required/],
        [1205, 'price', /number/],
      ),
    );
    expect(await type.count()).toBe(1);

    const good = file('A-1,Lamp,');
    expect(await run(type, good, { match: 'sku' })).toMatchObject({
      state: 'done',
      created: 1200,
      updated: 1,
      unchanged: 0,
    });
    expect((await stored(type))[0]).toEqual({ ...LAMP, title: 'Lamp', price: null });
    expect(await run(type, good, { match: 'SKU' })).toMatchObject({
      created: 0,
      updated: 0,
      unchanged: 1201,
    });
    expect((await type.get('/export?filters[price]=1&sort=sku')).text.split('\r\n')).toHaveLength(
      1202,
    );
    await expectRefused(type.get('/export?filters[nothing]=1'), 422, 'filters[nothing]');
  });

  it('exports no formula, and an import of the export changes nothing', async () => {
    const tags = await define([field('name')]);
    const [first, second] = await tags.addMany([{}, {}]);
    await ok(suite.root.post('/api/admin/components', { name: 'seo', fields: [field('title')] }));
    const fields = [
      ...PRODUCT,
      field('at', 'datetime'),
      field('extra', 'json'),
      field('sizes', 'text', { multiple: true }),
      field('seo', 'component', { component: 'seo' }),
      belongsTo('tag', tags),
      manyToMany('tags', tags),
    ];
    const type = await define(fields, { with_draft_publish: true });
    const whole = {
      ...LAMP,
      title: '=1+1',
      price: 1.234,
      at: '2030-01-31T09:30:00.123456Z',
      extra: 'text',
      sizes: ['a, b'],
      seo: { title: 'x' },
    };
    await type.addMany([
      { ...whole, tag: first, tags: [second, first] },
      {
        sku: ' e\u0301 ',
        title: "'@x\r\ny ",
        price: -5,
        extra: { a: [null] },
        sizes: [],
        _status: 'draft',
      },
      { sku: '#N/A', title: '', in_stock: false, price: null },
    ]);
    const query = '?filters[_status][in]=draft&filters[_status][in]=published';
    const before = await ok(type.get(query));

    for (const format of ['csv', 'xlsx']) {
      const { bytes, text, headers } = await type.get(`/export${query}&format=${format}`);
      expect(headers['content-disposition']).toMatch(
        new RegExp(`^attachment; filename="?${type.name}.${format}`),
      );
      if (format === 'csv') expect(text).toMatch(/,"''@x\r\ny ",-5,[^]*,'=1\+1,1.2340,/);
      for (const options of [{}, { match: 'sku' }]) {
        expect(await run(type, bytes, options)).toMatchObject({
          state: 'done',
          errors: [],
          unchanged: 3,
        });
      }
      const copy = await define(fields, { with_draft_publish: true });
      await run(copy, (await type.get(`/export?format=${format}&filters[sku]=A-1`)).bytes, {
        match: 'sku',
      });
      expect(await ok(copy.get('?populate=tags'))).toMatchObject([
        { data: { ...whole, tag_id: first, tags: [{ id: second }, { id: first }] } },
      ]);
    }
    expect(await ok(type.get(query))).toEqual(before);
  });

  it('goes on by itself after three kills, and writes each row once', async () => {
    const type = new TestType(suite.root, 'parcel');
    await ok(
      type.change([field('code'), field('slow', 'boolean'), field('fatal_visit', 'number')]),
    );
    // The first visit to a row is its check, and the second its write.
    const special: Record<number, string> = { 5: ',1', 10: 'yes,', 15: ',2', 20: 'yes,', 25: ',2' };
    const lines = times(30, (at) => `${at},${special[at] ?? ','}`);
    const { id } = await ok(send(type, ['code,slow,fatal_visit', ...lines].join('\n')));

    const written = [];
    for (let kills = 0; kills < 3; kills++) {
      expect(await suite.cms.exited).toBeNull();
      const rows = await suite.database.query(`select id from entries where data like '{"code":%'`);
      written.push(rows.length);
      await suite.cms.restart().catch(() => undefined);
    }
    expect(written[0]).toBe(0);
    expect(written[1]).toBeGreaterThan(10);
    expect(written[2]).toBeGreaterThan(20);
    expect(await ended(id)).toMatchObject({ state: 'done', created: 30, processed: 30 });
    const codes = (await ok(type.get('?limit=100'))).map(({ data }: any) => Number(data.code));
    expect(codes.reverse()).toEqual(times(30, (at) => at));
    await eventually(async () =>
      expect(await suite.database.query('select position from import_chunks')).toEqual([]),
    );
  }, 180_000);
});

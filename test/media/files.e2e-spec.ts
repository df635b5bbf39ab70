import { randomBytes } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import sharp from 'sharp';
import { expectRefused } from '../content/support.js';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { multipart, type Part } from '../support/multipart.js';
import { RawConnection } from '../support/raw-http.js';
import { eventually } from '../support/waiting.js';
import { box, CLEANED, holdsPosition, join, located } from './located-files.js';
import { REFUSED, u32, UNCHANGED } from './located-files.js';
import { file, MEDIA, picture, sha256, stored, upload, useStorage } from './support.js';

const LIMIT = 2_000_000;

const noise = (side: number) =>
  sharp(randomBytes(side * side * 3), { raw: { width: side, height: side, channels: 3 } });

// None of this depends on the database or the storage, so one of each will do.
describe('files as they come', () => {
  const storage = useStorage();
  const suite = useCms('sqlite', () => ({
    env: { ...storage.env(), MEDIA_MAX_UPLOAD_BYTES: String(LIMIT), STALL_TIMEOUT: '3s' },
  }));
  const sized = async (url: string, size: string) =>
    sharp((await suite.root.get(`${url}?size=${size}`)).bytes);

  describe('an image', () => {
    it.each([
      ['a.JPG', 'image/jpeg', () => picture(1200, 600).jpeg()],
      ['wrong.txt', 'image/png', () => picture(1200, 600).png()],
      ['a.webp', 'image/webp', () => picture(1200, 600).webp()],
      ['a.avif', 'image/avif', () => picture(1200, 600).avif({ effort: 0 })],
      ['a.tif', 'image/tiff', () => picture(1200, 600).tiff()],
      ['print.jpg', 'image/jpeg', () => picture(1200, 600).toColourspace('cmyk').jpeg()],
    ])('named %s is kept whole as %s, and has three sizes', async (name, type, make) => {
      const content = await make().toBuffer();
      const record = await stored(suite.root, file(name, content));
      expect(record).toMatchObject({
        filename: name,
        content_type: type,
        width: 1200,
        height: 600,
      });
      const { bytes, headers } = await suite.root.get(record.url);
      expect([sha256(bytes), headers['content-type']]).toEqual([sha256(content), type]);
      expect(headers['content-disposition']).toMatch(/^inline/);

      for (const [size, width] of Object.entries({ small: 150, Medium: 480, large: 1024 })) {
        const metadata = await (await sized(record.url, size)).metadata();
        expect(metadata).toMatchObject({ format: 'webp', space: 'srgb', width, height: width / 2 });
      }
      const [red, green] = await (await sized(record.url, 'small')).raw().toBuffer();
      expect([red! > 170, green! < 60]).toEqual([true, true]);
    });

    it('from a phone is sized upright, without camera data, and is never enlarged', async () => {
      const top = { input: await picture(400, 100, '#00f').png().toBuffer(), left: 0, top: 0 };
      const photo = await picture(400, 200)
        .composite([top])
        .withMetadata({ orientation: 6 })
        .withExifMerge({ IFD0: { Make: 'A camera' } })
        .jpeg()
        .toBuffer();
      const record = await stored(suite.root, file('IMG_1.jpeg', photo));
      expect(record).toMatchObject({ width: 200, height: 400, sha256: sha256(photo) });
      const large = await sized(record.url, 'large');
      const { width, height, exif, orientation } = await large.metadata();
      expect([width, height, exif, orientation]).toEqual([200, 400, undefined, undefined]);
      // A quarter turn takes the blue top to the right.
      const corner = large.extract({ left: 190, top: 390, width: 1, height: 1 });
      expect((await corner.raw().toBuffer())[2]).toBeGreaterThan(200);
    });

    it('that moves still does', async () => {
      const frames = ['red', 'green', 'blue'].map((tint) =>
        picture(300, 200, tint).png().toBuffer(),
      );
      const gif = sharp(await Promise.all(frames), { join: { animated: true } }).gif();
      const record = await stored(suite.root, file('a.gif', await gif.toBuffer()));
      expect(record).toMatchObject({ content_type: 'image/gif', width: 300, height: 200 });
      const metadata = await (await sized(record.url, 'small')).metadata();
      expect(metadata).toMatchObject({ pages: 3, width: 150, height: 100 });
    });

    const heif = (brand: string, ...turn: Buffer[]) => {
      const properties = box('iprp', box('ipco', box('ispe', u32(0, 400, 300)), ...turn));
      return join(box('ftyp', `${brand}\0\0\0\0mif1${brand}`), box('meta', u32(0), properties));
    };
    const svg = (attributes: string) =>
      `<?xml version="1.0"?>\n<!-- <b> -->\n<!DOCTYPE svg [\n<!ENTITY ns "http://www.w3.org/2000/svg">\n]>\n<svg xmlns="&ns;" ${attributes}/>`;

    it.each([
      ['image/svg+xml', 120, 60, svg('viewBox="0 0 120 60"')],
      ['image/svg+xml', 794, 1123, svg('width="210mm" height="297mm"')],
      ['image/svg+xml', null, null, svg('width="1e30" height="1"')],
      ['image/heic', 400, 300, heif('heic')],
      ['image/heic', 300, 400, heif('heic', box('irot', '\x03'))],
      ['image/avif', 400, 300, heif('avis')],
    ])(
      'of type %s is %s by %s, and says why it has no sizes',
      async (type, width, height, bytes) => {
        const record = await stored(suite.root, file('a', bytes));
        expect(record).toMatchObject({ content_type: type, width, height, has_sizes: false });
        const { status, text } = await suite.root.get(`${record.url}?size=small`);
        expect(`${status} ${text}`).toMatch(/^422 .*there are no sizes of .*upload a JPEG/);
      },
    );

    it('that takes too much memory to decode is kept without sizes', async () => {
      const png = await picture(1, 1).toColourspace('rgb16').png().toBuffer();
      u32(1_000_000, 100).copy(png, 16);
      png.writeUInt32BE(crc32(png.subarray(12, 29)), 29);
      const record = await stored(suite.root, file('wide.png', png));
      expect(record).toMatchObject({ content_type: 'image/png', width: 1e6, has_sizes: false });
      const { status, text } = await suite.root.get(`${record.url}?size=small`);
      expect(`${status} ${text}`).toMatch(/^422 .*1000000 × 100 pixels takes over 400 MiB/);
    });

    it("of a phone's 48 megapixels has sizes", async () => {
      const photo = await picture(8064, 6048).jpeg({ optimiseCoding: false }).toBuffer();
      expect(await stored(suite.root, file('a.jpg', photo))).toMatchObject({ has_sizes: true });
    });

    it.each(['png', 'jpeg'] as const)('that is half a %s is a plain file', async (format) => {
      const whole = await noise(400).toFormat(format).toBuffer();
      for (const content of [whole.subarray(0, whole.length / 2), whole.subarray(0, 60)]) {
        const record = await stored(suite.root, file(`a.${format}`, content));
        expect(record).toMatchObject({ content_type: 'application/octet-stream', width: null });
        expect(sha256((await suite.root.get(record.url)).bytes)).toBe(sha256(content));
        await expectRefused(suite.root.get(`${record.url}?size=small`), 422, 'size');
      }
    });
  });

  it.each([
    ['<svg xmlns="http://www.w3.org/2000/svg"><script/></svg>', 'image/svg+xml', 'attachment'],
    ['<?xml version="1.0"?>\n<!-- a -->\n<svg></svg>', 'image/svg+xml', 'attachment'],
    ['<?xml version="1.0"?><html/>', 'application/xml', 'attachment'],
    ['<!doctype html><script>alert(1)</script>', 'text/plain', 'attachment'],
    ['BMW,2020', 'text/plain', 'attachment'],
    ['The free plan has three seats', 'text/plain', 'attachment'],
    ['GIFT LIST', 'text/plain', 'attachment'],
    ['WEBVTT\n', 'text/vtt', 'attachment'],
    ['', 'application/octet-stream', 'attachment'],
    ['\0\u0001\u0002', 'application/octet-stream', 'attachment'],
    ['%PDF-1.7\n', 'application/pdf', 'inline'],
    ['RIFF\0\0\0\0WAVEfmt ', 'audio/wav', 'inline'],
    ['\0\0\0\u0018ftypheic\0\0\0\0mif1heic', 'image/heic', 'inline'],
  ])('%j is %s, %s, whatever its sender says', async (content, type, disposition) => {
    const part: Part = ['file', { filename: 'a.png', content, type: 'image/png' }];
    const record = await stored(suite.root, part);
    expect(record).toMatchObject({ content_type: type, size: content.length, width: null });
    const { text, headers } = await suite.root.get(record.url);
    expect([text, headers['x-content-type-options']]).toEqual([content, 'nosniff']);
    expect(headers['content-disposition']).toMatch(new RegExp(`^${disposition};`));
    expect(headers['content-security-policy']).toMatch(/^default-src 'none'/);
    expect(headers['content-security-policy']!.includes('sandbox')).toBe(disposition !== 'inline');
  });

  it.each([
    ['UTF-16', Buffer.from('\ufeffName\tPreis\r\nKäse\t1,50', 'utf16le')],
    ['big-endian UTF-16', Buffer.from('\ufeffName;Preis\r\n', 'utf16le').swap16()],
    ['Windows-1252', Buffer.from('Name;Preis\r\nKäse;1,50\r\n\x1a', 'latin1')],
  ])("a spreadsheet's table in %s is text", async (_encoding, content) => {
    const record = await stored(suite.root, file('a.csv', content));
    expect(record).toMatchObject({ content_type: 'text/plain', sha256: sha256(content) });
  });

  it.each([
    ...['日本語 😀.txt', 'تقرير.pdf', 'a "b" \'c\'; (d).txt', '100%20 #1?.txt', '.env'].map(
      (name) => [name, name],
    ),
    ['../../etc/passwd', 'passwd'],
    ['C:\\Users\\me\\a.txt', 'a.txt'],
    ['a\r\nSet-Cookie: b', 'a  Set-Cookie: b'],
    ['..', 'file'],
  ])('the name %j comes back as %j', async (sent, name) => {
    const record = await stored(suite.root, file(sent, 'a'));
    expect(record.filename).toBe(name);
    const { headers } = await suite.root.get(record.url);
    const pattern = /^attachment; filename="[^"]+"; filename\*=UTF-8''([\w.%!~-]+)$/;
    expect(decodeURIComponent(pattern.exec(headers['content-disposition']!)![1]!)).toBe(name);
    expect(await storage.contents()).toContain(`v1/${record.id.slice(-2)}/${record.id}`);
  });

  it('reads fields before and after the files, for all or for each, as people write them', async () => {
    const answer = await upload(suite.root, [
      ['alt_text', 'Één'],
      file('a', 'a'),
      file('', ''),
      file('b', 'b'),
      ['alt_text', 'Two'],
      ['public', ' True '],
    ]);
    expect(answer.body).toMatchObject([
      { filename: 'a', alt_text: 'Één', public: true },
      { filename: 'b', alt_text: 'Two', public: true },
    ]);
  });

  describe('a public file', () => {
    const isPublic: Part = ['public', 'true'];
    const served = async (content: Buffer) =>
      suite.cms.anonymous.get((await stored(suite.root, file('a', content), isPublic)).url);
    const pixelsOf = async (image: Buffer) =>
      sha256(await sharp(image, { autoOrient: true, failOn: 'warning' }).raw().toBuffer());

    it.each(Object.entries(CLEANED))('loses the position in %s', async (name, make) => {
      const content = await make();
      const { bytes } = await served(content);
      expect([holdsPosition(content), holdsPosition(bytes)]).toEqual([true, false]);
      expect(bytes.length).toBe(content.length);
      if (/^an? (JPEG|PNG|WebP|AVIF|SVG)/.test(name)) {
        expect(await pixelsOf(bytes)).toBe(await pixelsOf(content));
      }
      expect(bytes.includes('Kept')).toBe(content.includes('Kept'));
    });

    it.each(Object.entries(UNCHANGED))('is served byte for byte: %s', async (_name, make) => {
      const content = await make();
      const { bytes, headers } = await served(content);
      expect([sha256(bytes), headers.etag]).toEqual([sha256(content), `"${sha256(content)}"`]);
    });

    it.each(Object.entries(REFUSED))('cannot be %s', async (_name, make) => {
      const { status, text } = await upload(suite.root, [file('a.bin', await make()), isPublic]);
      expect(`${status} ${text}`).toMatch(/^422 .*a.bin can't be public: it/);
    });

    it('has no position in any range, or in a size', async () => {
      const photo = await located().jpeg().toBuffer();
      const { url } = await stored(suite.root, file('a', photo), isPublic);
      const { anonymous } = suite.cms;
      const pieces = [];
      for (let start = 0; start < photo.length; start += 37) {
        const headers = { range: `bytes=${start}-${start + 36}` };
        pieces.push((await anonymous.get(url, { headers })).bytes);
      }
      expect(sha256(Buffer.concat(pieces))).toBe(sha256((await anonymous.get(url)).bytes));
      expect(holdsPosition((await anonymous.get(`${url}?size=large`)).bytes)).toBe(false);
    });

    it('is cleaned or refused, however it is spoiled', async () => {
      const files = await Promise.all(Object.values({ ...CLEANED, ...REFUSED }).map((f) => f()));
      const edit = fc.tuple(fc.noBias(fc.nat(600)), fc.uint8Array({ maxLength: 4 }), fc.boolean());
      const property = fc.asyncProperty(
        fc.constantFrom(...files),
        edit,
        async (whole, [at, bytes, isCut]) => {
          const spoiled = Buffer.from(isCut ? whole.subarray(0, at) : whole);
          Buffer.from(bytes).copy(spoiled, at);
          const { status } = await upload(suite.root, [file('a', spoiled), isPublic]);
          expect([201, 413, 422]).toContain(status);
        },
      );
      await fc.assert(property, { seed: 1, numRuns: 120 });
    });
  });

  describe('a download', () => {
    it.each([
      [{ range: 'bytes=2-4' }, 206, '234', 'bytes 2-4/10'],
      [{ range: 'bytes=8-' }, 206, '89', 'bytes 8-9/10'],
      [{ range: 'bytes=-3' }, 206, '789', 'bytes 7-9/10'],
      [{ range: 'bytes=-30' }, 200, '0123456789', undefined],
      [{ range: 'bytes=0-1,5-6' }, 200, '0123456789', undefined],
      [{ range: 'pages=20-' }, 200, '0123456789', undefined],
      [{ range: 'bytes=10-' }, 416, expect.stringContaining('outside'), 'bytes */10'],
      [{ range: 'bytes=2-4', 'if-range': '"another"' }, 200, '0123456789', undefined],
      [{ range: 'bytes=2-2', 'if-range': `"${sha256('0123456789')}"` }, 206, '2', 'bytes 2-2/10'],
      [{ 'if-none-match': `"a", W/"${sha256('0123456789')}"` }, 304, '', undefined],
    ])('with %j is a %d', async (headers, status, text, range) => {
      const { url } = await stored(suite.root, file('a', '0123456789'));
      const answer = await suite.root.get(url, { headers });
      expect([answer.status, answer.text, answer.headers['content-range']]).toEqual([
        ...[status, text, range],
      ]);
    });

    it('has an ETag for each size, and a length without a body for HEAD', async () => {
      const { url } = await stored(suite.root, file('a.png', await noise(200).png().toBuffer()));
      const headers = { 'if-none-match': (await suite.root.get(url)).headers.etag! };
      const small = await suite.root.get(`${url}?size=small`, { headers });
      expect(small.headers['content-disposition']).toContain('filename="a.webp"');
      expect(await suite.root.send('HEAD', `${url}?size=small`)).toMatchObject({
        text: '',
        headers: { 'content-length': String(small.bytes.length), etag: small.headers.etag },
      });
      const head = await suite.root.send('HEAD', url, undefined, {
        headers: { range: 'bytes=0-1' },
      });
      expect([head.status, head.headers['content-range']]).toEqual([200, undefined]);
      expect(suite.cms.output).not.toContain('MaxListenersExceededWarning');
      await expectRefused(suite.root.get(`${url}?size=huge`), 422, 'size');
      expect((await suite.root.get(`${url}?size=`)).headers.etag).toBe(headers['if-none-match']);
    });
  });

  describe('a refusal, which keeps none of the files,', () => {
    const good = file('good.txt', 'a');
    async function refusal(send: () => Promise<{ status: number; text: string }>) {
      const before = (await storage.contents()).filter((name) => name.startsWith('v1/'));
      const { status, text } = await send();
      await eventually(async () => expect(await storage.contents()).toEqual(before));
      return `${status} ${text}`;
    }

    it.each<[Part[], RegExp]>([
      [[['alt_text', 'a']], /^422 .*file must be sent as a part with a filename/],
      [[good, ['file', 'photo.jpg']], /^422 .*file must be sent as a part/],
      [[good, ['photo', { filename: 'a', content: 'a' }]], /^422 .*photo is not known here/],
      [[good, ['public', 'maybe']], /^422 .*public must be true or false/],
      [[good, ['public', '1'], ['public', '0']], /^422 .*public must be sent once/],
      [[good, ['alt_text', 'é'.repeat(50_000)]], /^422 .*alt_text must have at most 1000/],
      [[good, ['alt_text', 'a\0']], /^422 .*alt_text must not contain a NUL/],
      [[good, file('a'.repeat(256), 'a')], /^422 .*filename must have at most 255/],
      [Array<Part>(101).fill(good), /^413 .*at most 100 files/],
      [[good, ...Array<Part>(500).fill(['a', 'b'])], /^413 .*parts/],
      [[good, file('a', Buffer.alloc(LIMIT))], /^413 .*MEDIA_MAX_UPLOAD_BYTES/],
    ])('meets form %# with %s', async (parts, expected) => {
      expect(await refusal(() => upload(suite.root, parts))).toMatch(expected);
    });

    it('spares a file of just the limit, which is above that of other bodies', async () => {
      expect(await stored(suite.root, file('a', Buffer.alloc(LIMIT)))).toMatchObject({
        size: LIMIT,
      });
    });

    it('meets over 100 megapixels by the header alone', async () => {
      const png = await picture(1, 1).png().toBuffer();
      png.writeUInt32BE(10_001, 16);
      png.writeUInt32BE(10_000, 20);
      png.writeUInt32BE(crc32(png.subarray(12, 29)), 29);
      const send = () => upload(suite.root, [good, file('vast.png', png)]);
      expect(await refusal(send)).toMatch(/^413 .*vast.png has 10001 × 10000 pixels/);
    });

    it('meets a body that is cut anywhere, malformed, or no form', async () => {
      const { body, headers } = multipart(good, ['alt_text', 'a'], file('b', randomBytes(100)));
      const post = (bytes: Buffer | string, own: object = headers) =>
        refusal(() => suite.root.post(MEDIA, bytes, { headers: { ...own } }));
      for (let end = 0; end < body.length - 2; end += 23) {
        expect(await post(body.subarray(0, end))).toMatch(/^400 .*cut off or malformed/);
      }
      for (const [whole, spoiled] of [
        ['Content-Disposition:', '?'],
        ['Content-Disposition:', 'Disposition:'],
        ['filename="b"', 'filename="a "b""'],
        ['"alt_text"', '"alt_text"\r\nContent-Type: text/plain; charset=unheard-of'],
      ] as const) {
        const bytes = Buffer.from(body.toString('latin1').replace(whole, spoiled), 'latin1');
        expect(await post(bytes)).toMatch(/^400 .*malformed/);
      }
      const bare = { 'content-type': 'multipart/form-data' };
      expect(await post(body, bare)).toMatch(/^400 .*Boundary not found/);
      expect(await post('{}', {})).toMatch(/^415 .*multipart\/form-data/);
      expect(await post(body, { ...headers, 'content-encoding': 'gzip' })).toMatch(/^415/);
    });

    it('is never a 5xx, however a form is spoiled', async () => {
      const { body, headers } = multipart(good, ['alt_text', 'a'], good);
      const edit = fc.tuple(
        fc.noBias(fc.nat(body.length)),
        fc.nat(30),
        fc.string({ maxLength: 3 }),
      );
      const property = fc.asyncProperty(edit, async ([at, cut, text]) => {
        const bytes = Buffer.concat([
          body.subarray(0, at),
          Buffer.from(text),
          body.subarray(at + cut),
        ]);
        expect([201, 400, 422]).toContain(
          (await suite.root.post(MEDIA, bytes, { headers })).status,
        );
      });
      await fc.assert(property, { seed: 1, numRuns: 200 });
    });

    it('comes before the body where the headers tell, and else before its end', async () => {
      const { body, headers } = multipart(file('a', Buffer.alloc(LIMIT + 100_000)));
      const start = async (own: object) =>
        (await RawConnection.open(suite.cms.adminUrl)).send(`POST ${MEDIA}`, {
          ...headers,
          ...own,
        });
      const [signedIn, expects] = [suite.root.headers, { expect: '100-continue' }];
      const [endless, stalled] = [
        await start({ ...signedIn, 'transfer-encoding': 'chunked' }),
        await start({ ...signedIn, 'content-length': 1000 }),
      ];
      endless.socket.write(`${body.length.toString(16)}\r\n`);
      endless.socket.write(body.subarray(0, -100));
      stalled.socket.write(body.subarray(0, 500));
      const connections = [
        await start({ ...expects, 'content-length': 1000 }),
        await start({ ...signedIn, ...expects, 'content-length': 2 * LIMIT }),
        await start({ ...signedIn, ...expects, 'content-length': 1000 }),
        endless,
        stalled,
      ];
      const statuses = await Promise.all(connections.map((connection) => connection.status()));
      expect(statuses).toEqual([401, 413, 100, 413, 408]);
      for (const { socket } of connections) socket.destroy();
      await eventually(async () => expect(String(await storage.contents())).not.toMatch(/staging/));
      await ok(suite.root.get(MEDIA));
    });
  });
});

import { randomBytes } from 'node:crypto';
import { brotliCompressSync, crc32, deflateRawSync, deflateSync, inflateSync } from 'node:zlib';
import { picture } from './support.js';

type Piece = Buffer | string;
type Files = Record<string, () => Buffer | Promise<Buffer>>;

export const join = (...pieces: Piece[]) =>
  Buffer.concat(pieces.map((it) => (typeof it === 'string' ? Buffer.from(it, 'latin1') : it)));

export const u32 = (...numbers: number[]) => Buffer.from(Uint32Array.from(numbers).buffer).swap32();

export const box = (type: string, ...content: Piece[]) =>
  join(u32(8 + join(...content).length), type, ...content);

const LATITUDE = u32(48, 1, 51, 1, 29, 1);
const ISO_6709 = '+48.8581+002.2944+035.000/';

/** Big-endian, as an iPhone writes it: a GPS directory with a latitude. */
const TIFF = join(
  ...['MM\0*', u32(8), '\0\x01', u32(0x88250004, 1, 26, 0)],
  ...['\0\x01', u32(0x00020005, 3, 44, 0), LATITUDE],
);

const xmp = (attributes: string, elements = '') =>
  `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/" dc:source="Kept" ${attributes}>${elements}</rdf:Description></rdf:RDF></x:xmpmeta>`;
const XMP = xmp('exif:GPSLatitude="48,51.4833N"');

export const located = () =>
  picture(40, 20)
    .withMetadata({ orientation: 6 })
    .withExifMerge({ IFD0: { Copyright: 'Kept' }, IFD3: { GPSLatitude: '48/1 51/1 29/1' } });

/** Whether the position of these fixtures is there, in any of the spellings that they use. */
export function holdsPosition(bytes: Buffer): boolean {
  const text = bytes.toString('latin1');
  const encoded = [...text.replaceAll('&#xA;', '').matchAll(/\/9j\/[\w+/]+/g)];
  return (
    [LATITUDE, Buffer.from(LATITUDE).swap32()].some((degrees) => bytes.includes(degrees)) ||
    /48[.,](8581|51\.48)|loci|brob/.test(text) ||
    encoded.some(([base64]) => holdsPosition(Buffer.from(base64, 'base64'))) ||
    [...text.matchAll(/zTXt[^\0]+\0\0/g)].some((at) => {
      const inner = inflateSync(bytes.subarray(at.index + at[0].length));
      return holdsPosition(inner) || inner.includes(LATITUDE.toString('hex'));
    })
  );
}

const photo = () => located().jpeg().toBuffer();
const plain = () => picture(40, 20).jpeg().toBuffer();
const movie = (...content: Piece[]) =>
  join(box('ftyp', 'mp42\0\0\0\0'), box('moov', ...content), box('mdat', 'Kept'));
const ANDROID = movie(box('udta', box('\xa9xyz', '\0\x12\x15\xc7+48.8581+002.2944/')));

async function jpegWith(...content: Piece[]) {
  const [jpeg, segment] = [await plain(), join(...content)];
  const length = u32(segment.length + 2).subarray(2);
  return join('\xff\xd8\xff\xe1', length, segment, jpeg.subarray(2));
}

async function pngWith(type: string, ...content: Piece[]) {
  const [png, chunk] = [await picture(40, 20).png().toBuffer(), join(type, ...content)];
  const added = join(u32(chunk.length - 4), chunk, u32(crc32(chunk)));
  return join(png.subarray(0, 33), added, png.subarray(33));
}

function zip(content: Buffer, flags = '\0\0') {
  const packed = deflateRawSync(content);
  const sizes = Buffer.from(
    Uint32Array.of(0, crc32(content), packed.length, content.length).buffer,
  );
  return join('PK\x03\x04\x14\0', flags, '\x08\0', sizes, '\x01\0\0\0a', packed);
}

const pdf = (dictionary: string, stream: Buffer) =>
  join(`%PDF-1.7\n1 0 obj\n<<${dictionary}>>\nstream\n`, stream, '\nendstream\nendobj\n');

function ascii85(bytes: Buffer) {
  const words = [...new Uint32Array(Uint8Array.from(padded(bytes).swap32()).buffer)];
  const digit = (word: number, place: number) => 33 + (Math.floor(word / 85 ** place) % 85);
  return join(Buffer.from(words.flatMap((w) => [4, 3, 2, 1, 0].map((at) => digit(w, at)))), '~>');
}
const padded = (bytes: Buffer) => Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);

const track = (format: string) =>
  box('trak', box('hdlr', u32(0, 0), 'meta'), box('stsd', u32(0, 1), box(format, u32(0, 0))));

export const CLEANED: Files = {
  'a JPEG': photo,
  'a PNG': () => located().png().toBuffer(),
  'a WebP': () => located().webp().toBuffer(),
  'an AVIF': () => located().avif({ effort: 0 }).toBuffer(),
  'a TIFF': () => TIFF,
  'a HEIC': () => join(box('ftyp', 'heic\0\0\0\0mif1'), box('mdat', u32(6), 'Exif\0\0', TIFF)),
  'the boxes of JPEG XL': () =>
    join(box('JXL ', '\r\n\x87\n'), box('brob', 'Exif', brotliCompressSync(join(u32(0), TIFF)))),
  "a JPEG's XMP attribute": () => picture(40, 20).withXmp(XMP).jpeg().toBuffer(),
  "a WebP's XMP element": () =>
    picture(40, 20)
      .withXmp(xmp('', '<exif:GPSLatitude>48,51.4833N</exif:GPSLatitude>'))
      .webp()
      .toBuffer(),
  "a JPEG's extended XMP": () =>
    jpegWith('http://ns.adobe.com/xmp/extension/\0', 'titude="48,51.4833N"'),
  "a JPEG's thumbnail in XMP": async () => {
    const lines = (await photo()).toString('base64').replace(/.{72}/g, '$&&#xA;');
    return jpegWith('http://ns.adobe.com/xap/1.0/\0', xmp('', `<dc:image>${lines}</dc:image>`));
  },
  "a JPEG's Content Credentials": () => jpegWith('JP{"exif:GPSLatitude":"48,51.4833N"}'),
  "a JPEG's secondary image": async () => join(await plain(), await photo()),
  "a JPEG's motion video": async () => join(await plain(), ANDROID),
  "a JPEG's metadata, across two reads": async () => {
    const jpeg = await plain();
    return join(jpeg, Buffer.alloc(256 * 1024 - 2 - jpeg.length), TIFF);
  },
  "a PNG's compressed XMP": () => pngWith('zTXt', 'XML:com.adobe.xmp\0\0', deflateSync(XMP)),
  "a PNG's raw profile": () => {
    const profile = `\nexif\n      ${TIFF.length}\n${TIFF.toString('hex')}\n`;
    return pngWith('zTXt', 'Raw profile type exif\0\0', deflateSync(profile));
  },
  "a PNG's text": () => pngWith('tEXt', 'exif:GPSLatitude\x0048.8581'),
  "an SVG's photo": async () => {
    const href = `data:image/jpeg;base64,${(await photo()).toString('base64')}`;
    const size = 'width="40" height="20"';
    return join(
      `<svg xmlns="http://www.w3.org/2000/svg" ${size}><image ${size} href="${href}"/></svg>`,
    );
  },
  "a PDF's photo": async () => pdf('/Filter/DCTDecode', await photo()),
  'a photo that is cut off': async () => (await photo()).subarray(0, -100),
  "an Android phone's video": () => ANDROID,
  "an iPhone's video": () => movie(track('mebx'), box('ilst', box('data', u32(1, 0), ISO_6709))),
  "a 3GP video's box": () => movie(box('udta', box('loci', u32(0), '\0\0\0\0', u32(1, 2, 3)))),
};

export const UNCHANGED: Files = {
  'a photo without a position': () =>
    picture(40, 20).withMetadata({ orientation: 6 }).withXmp(xmp('')).jpeg().toBuffer(),
  'a table of positions': () => join(`shop,place\nNorth,${ISO_6709}\n`),
  'a drawing': () => join('<svg><path d="M0 0l-12.345-123.456"/></svg>'),
  'an archive of photos without one': async () => join(zip(await plain()), zip(await plain())),
  'a PDF with a photo in ASCII85': async () =>
    pdf('/Filter[/ASCII85Decode/DCTDecode]', ascii85(await plain())),
  'random bytes': () => join('\0\0\0\0', randomBytes(1_000_000)),
};

export const REFUSED: Files = {
  'an archive of a located photo': async () => join(zip(await plain()), zip(await photo())),
  'an archive with a password': async () => zip(await plain(), '\x01\0'),
  'an archive in many others': async () => [...'123456'].reduce((it) => zip(it), await plain()),
  'a 7z archive': () => join("7z\xbc\xaf'\x1c\0\x04"),
  'a PDF with a located attachment': async () =>
    pdf('/Type/EmbeddedFile/Filter/FlateDecode', deflateSync(await photo())),
  'a PDF with a located photo in ASCII85': async () =>
    pdf('/Filter[/ASCII85Decode/DCTDecode]', ascii85(await photo())),
  'a PDF with an encrypted photo': () => pdf('/Filter/DCTDecode', join('\x01\x02\x03')),
  "an action camera's video": () => movie(track('gpmd')),
  "a dashboard camera's video": () => movie(box('free', '$GPRMC,123519,A,4851.48,N')),
  'an AVI video': () => join('RIFF\0\0\0\0AVI LIST'),
  'a raw photo': () => join('II*\0\x10\0\0\0CR\x02\0', Buffer.alloc(32)),
};

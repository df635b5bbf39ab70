/* eslint-disable no-control-regex -- signatures are bytes */
import { promisify } from 'node:util';
import { brotliDecompress, crc32, inflate } from 'node:zlib';
import { pdfStream, zipEntry } from './containers.js';
import { exif } from './exif.js';
import { applyPatches, CannotClean, cannotRemove, type Finder, type Patch } from './scan.js';

/** The most that one block of metadata may hold, once it is decoded. */
export const MAX_BLOCK_BYTES = 32 * 2 ** 20;
const UNPACKING = { maxOutputLength: MAX_BLOCK_BYTES };

/** Drones spell longitude in two ways. */
const XMP_NAME = /[\w-]{1,40}:(?:GPS|Gps|\w{0,40}(?:Latitude|Longt?itude))\w{0,40}/.source;
const XMP_PROPERTY = new RegExp(
  `\\s${XMP_NAME}\\s*=\\s*(?:"[^"]*"|'[^']*')|<(${XMP_NAME})>[^<]*</\\1>`,
  'g',
);
const XMP_COORDINATE = /:\w{0,40}(?:Latitude|Longt?itude|GPSCoordinates)/;

/** Other properties stay, since they make a photo HDR or a panorama. */
const xmp: Finder = {
  signature: /<rdf:RDF/g,
  async inspect(scan, start) {
    const packet = await scan.readUntil(start, /(?<=<\/rdf:RDF>)|[\0\xff]/);
    if (!XMP_COORDINATE.test(packet)) return [];
    const isSimple = !XMP_COORDINATE.test(packet.replace(XMP_PROPERTY, ''));
    if (!isSimple) return [[start, packet.length, ' ']];
    return [...packet.matchAll(XMP_PROPERTY)].map((at) => [start + at.index, at[0].length, ' ']);
  },
};

/** XMP that overflows a JPEG's segment is cut at any byte, so all of it goes. */
const extendedXmp: Finder = {
  signature: /\xff\xe1([^]{2})http:\/\/ns\.adobe\.com\/xmp\/extension\/\0/g,
  inspect: (_scan, start, [, size]) => [[start + 4, Math.max(0, numberIn(size) - 2), '\0']],
};

/** An SVG holds its photos so, and XMP its thumbnails. Line breaks may be character references. */
const base64: Finder = {
  signature: /(?:base64,|BLOCK_PICTURE=|[>"\n](?=\/9j\/))(?=[\w+/\s&#;]{40})/g,
  async inspect(scan, at, [before]) {
    const start = at + before.length;
    const text = await scan.readUntil(start, /[^A-Za-z\d+/\s&#;]/);
    const lines = [...text.matchAll(/&#\w+;|([A-Za-z\d+/]+)/g)].filter(([, line]) => line);
    const bytes = Buffer.from(lines.map(([line]) => line).join(''), 'base64');
    const inner = await scan.search(bytes);
    if (inner.length === 0) return [];
    const cleaned = applyPatches(bytes, inner).toString('base64');
    const patches: Patch[] = [];
    let offset = 0;
    for (const { 0: line, index } of lines) {
      for (let from = 0; from < line.length; from += 256) {
        const old = line.slice(from, from + 256);
        const fresh = cleaned.slice(offset, (offset += old.length));
        if (fresh && fresh !== old) patches.push([start + index + from, fresh.length, fresh]);
      }
    }
    return patches;
  },
};

/** A PNG's chunks have checksums, and its text may be compressed or in hexadecimal. */
const pngChunk: Finder = {
  signature: /(eXIf|caBX)|(tEXt|zTXt|iTXt)(?=([ -~]{1,79})\0)/g,
  async inspect(scan, start, [type, , , keyword = '']) {
    const size = numberIn((await scan.read(start - 4, 4)).toString('latin1'));
    if (size > MAX_BLOCK_BYTES) return [];
    const data = await scan.read(start + 4, size);
    if (data.length < size) return [];
    const rewrite = (name: string, content: Buffer): Patch[] => {
      const checksum = Buffer.alloc(4);
      checksum.writeUInt32BE(crc32(content, crc32(name)));
      return [[start + 4 + size, 4, checksum.toString('latin1')]];
    };
    const decoded = await decodePngText(type, keyword, data);
    if (/GPS|Latitude|Longitude/i.test(keyword) || (await scan.search(decoded)).length > 0) {
      // Decoders skip a chunk whose name they don't know, if it starts in lower case.
      return [[start, 4, 'skIp'], [start + 4, size, '\0'], ...rewrite('skIp', Buffer.alloc(size))];
    }
    const inner = await scan.search(data);
    return inner.length > 0 ? rewrite(type, applyPatches(data, inner)) : [];
  },
};

/** Empty for a chunk that the other finders can read as it is. */
async function decodePngText(type: string, keyword: string, data: Buffer): Promise<Buffer> {
  let text = data.subarray(keyword.length + 1);
  const isCompressed = type === 'zTXt' || (type === 'iTXt' && text[0] === 1);
  if (type === 'zTXt') text = text.subarray(1);
  // Two flags, a language and a translated keyword come first.
  if (type === 'iTXt') text = text.subarray(text.indexOf(0, text.indexOf(0, 2) + 1) + 1);
  if (isCompressed) text = await promisify(inflate)(text, UNPACKING).catch(unreadable);
  if (!keyword.startsWith('Raw profile')) return isCompressed ? text : Buffer.alloc(0);
  const hex = text.toString('latin1').replace(/^\n.*\n *\d+\n|\s/g, '');
  return Buffer.from(hex, 'hex');
}

/** JPEG XL compresses its EXIF and XMP boxes. */
const brotliBox: Finder = {
  signature: /([^]{4})brob(?:Exif|xml |jumb)/g,
  async inspect(scan, start, [, header]) {
    const size = Math.min(numberIn(header), MAX_BLOCK_BYTES);
    const packed = await scan.read(start + 12, size - 12);
    const content = await promisify(brotliDecompress)(packed, UNPACKING).catch(unreadable);
    return (await scan.search(content)).length > 0 ? freeBox(start, size) : [];
  },
};

/** The position boxes of MP4, QuickTime and 3GP. */
const locationBox: Finder = {
  signature: /(\0\0[\0-\x03][^])(?:[\xa9@]xyz|loci)/g,
  inspect: (_scan, start, [, size]) => (numberIn(size) > 8 ? freeBox(start, numberIn(size)) : []),
};

/** ISO 6709, as in `+48.8584+002.2945/`: an iPhone's keys and tracks, and Matroska's tags. */
const coordinates: Finder = {
  signature: /[+-]\d{1,6}\.\d{1,20}[+-]\d{1,7}\.\d{1,20}(?:[+-][\d.]{1,20})?(?:CRS[\w:]{1,30})?\//g,
  inspect: (_scan, start, [text]) => [[start, text.length, ' ']],
};

/** Content Credentials repeat EXIF in JSON or CBOR. */
const credentials: Finder = {
  signature: /(exif:GPSL(?:at|ong)itude(?:" ?: ?"|[`-w]|x[^]))([-\d,.]{1,40}[NSEW]?)/g,
  inspect: (_scan, start, [, name = '', value = '']) => [[start + name.length, value.length, ' ']],
};

/** Action cameras and drones log their route in a track. Those of phones hold motion and faces. */
const dataTrack: Finder = {
  signature: /hdlr\0{4}(?:\0{4}|mhlr)(?:meta|data|camm)/g,
  async inspect(scan, start) {
    const track = (await scan.read(start, 1024)).toString('latin1');
    const format = /stsd[^]{12}([^]{4})/.exec(track)?.[1] ?? 'mebx';
    if (format === 'mebx' || (format === 'mett' && !track.includes('parrot'))) return [];
    throw new CannotClean('it has a data track, which may log a route. Export it without one');
  },
};

/** What dashboard cameras, drones' subtitles and camcorders write, and XMP that can't be edited. */
const foreignPosition: Finder = {
  signature:
    /freeGPS |LIGOGPSINFO|\$G[PN](?:RMC|GGA),\d{6}|GPS ?\(-?\d+\.\d+, ?-?\d|\[latitude ?: ?-?\d|8db42d694ccc418790edff439fe026bf|\x9a\x66MDPM|rdf\+xml\0(?:deflate|gzip)|:\0G\0P\0S\0L\0/g,
  inspect() {
    throw cannotRemove();
  },
};

/** Coordinates in a text's own words are its content, as in a GPX track or a list of shops. */
export const TEXT_FINDERS = [xmp, base64];

export const ALL_FINDERS = [
  ...[exif, xmp, extendedXmp, base64, credentials, coordinates, locationBox],
  ...[dataTrack, foreignPosition, zipEntry, pdfStream, brotliBox, pngChunk],
];

function unreadable(): never {
  throw new CannotClean('its metadata is damaged or too large to check. Export it again');
}

/** Big-endian. */
function numberIn(latin1 = ''): number {
  return Buffer.from(latin1, 'latin1').reduce((number, byte) => number * 256 + byte, 0);
}

function freeBox(start: number, size: number): Patch[] {
  return [
    [start + 4, 4, 'free'],
    [start + 8, size - 8, '\0'],
  ];
}

import { cannotLookInside, cannotRemove, type Finder } from './scan.js';

/** A photo's metadata comes before its pixels, and fits in this. */
const PHOTO_HEAD_BYTES = 256 * 1024;

/** Office files are ZIPs too. The other finders see an entry that is stored as it is. */
export const zipEntry: Finder = {
  // eslint-disable-next-line no-control-regex -- signatures are bytes
  signature: /PK\x03\x04[\x0a-\x3f][\0\x03][^]{2}[\0\x08\x09\x0c\x0e\x5d\x5f\x62\x63]\0/g,
  async inspect(scan, start) {
    const header = Buffer.concat([await scan.read(start, 30)], 30);
    const [isEncrypted, method] = [header.readUInt16LE(6) & 1, header.readUInt16LE(8)];
    if (isEncrypted || (method !== 0 && method !== 8)) throw cannotLookInside();
    const data = start + 30 + header.readUInt16LE(26) + header.readUInt16LE(28);
    if (method === 8) await scan.checkCompressed(data, 'deflate');
    return [];
  },
};

/** Only a PDF's metadata, attachments and photos are unpacked: its pages hold what they show. */
export const pdfStream: Finder = {
  signature: />>\s{0,4}stream\r?\n/g,
  async inspect(scan, at, [keyword]) {
    const before = await scan.read(Math.max(0, at - 1000), Math.min(at, 1000));
    const dictionary =
      before
        .toString('latin1')
        .split(/\bobj\b/)
        .at(-1) ?? '';
    if (!/\/(XML|EmbeddedFile|DCTDecode)/.test(dictionary)) return [];
    const start = at + keyword.length;
    if (dictionary.includes('/ASCII85Decode') && !dictionary.includes('/FlateDecode')) {
      const text = (await scan.read(start, PHOTO_HEAD_BYTES)).toString('latin1');
      if ((await scan.search(decodeAscii85(text))).length > 0) throw cannotRemove();
    } else if (dictionary.includes('/FlateDecode')) {
      await scan.checkCompressed(start, 'zlib');
    } else if (dictionary.includes('/DCTDecode')) {
      const isEncrypted = (await scan.read(start, 2)).toString('hex') !== 'ffd8';
      if (isEncrypted) throw cannotLookInside();
    }
    return [];
  },
};

/** Five characters stand for four bytes, `z` for four zeros, and `~` ends the text. */
function decodeAscii85(text: string): Buffer {
  const digits = text.replace(/~[^]*|[^!-uz]/g, '').replaceAll('z', '!!!!!');
  const words = (digits.match(/.{5}/g) ?? []).map((group) =>
    Buffer.from(group).reduce((word, digit) => word * 85 + digit - 33, 0),
  );
  return Buffer.from(Uint32Array.from(words).buffer).swap32();
}

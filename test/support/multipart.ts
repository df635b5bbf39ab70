import { randomUUID } from 'node:crypto';

export interface FilePart {
  filename: string;
  content: Buffer | string;
  type?: string;
}

export type Part = readonly [name: string, value: string | FilePart];

/** A form as a browser writes it, with a new boundary each time. */
export function multipart(...parts: Part[]) {
  const boundary = randomUUID();
  const chunks = parts.flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name="${name}"`;
    if (typeof value === 'string') return `${head}\r\n\r\n${value}\r\n`;
    const { filename, content, type = 'application/octet-stream' } = value;
    const escaped = filename.replace(/["\r\n]/g, encodeURIComponent);
    return [`${head}; filename="${escaped}"\r\nContent-Type: ${type}\r\n\r\n`, content, '\r\n'];
  });
  return {
    body: Buffer.concat([...chunks, `--${boundary}--\r\n`].map((chunk) => Buffer.from(chunk))),
    headers: { 'content-type': `multipart/form-data; boundary=${boundary}` },
  };
}

import { Redis } from 'ioredis';

/** All of a Redis, as JSON. Times are Redis's: microseconds, and in a stream's ids milliseconds. */
export type RedisRecords = { name: string; type: string; expiresAt: number; value: any }[];

/** Where the head of a released record has its creation and its expiry. */
const TIME_OFFSETS = [7, 15];

export async function saveRecords(url: string): Promise<RedisRecords> {
  const redis = new Redis(url, { protocol: 2 });
  const readers: Record<string, (name: string) => Promise<unknown>> = {
    string: async (name) => (await redis.getBuffer(name))!.toString('base64'),
    zset: async (name) => {
      const members = await redis.zrange(name, '0', '-1');
      return Promise.all(members.map(async (each) => [each, await redis.zscore(name, each)]));
    },
    stream: (name) => redis.xrange(name, '-', '+'),
  };
  const records = [];
  for (const name of (await redis.keys('*')).sort()) {
    const type = await redis.type(name);
    const expiresAt = await redis.pexpiretime(name);
    records.push({ name, type, expiresAt, value: await readers[type]!(name) });
  }
  redis.disconnect();
  return records;
}

/** Redis's clock can't be set back, so every time in the records moves on by `ageMs`. */
export async function restoreRecords(url: string, records: RedisRecords, ageMs: number) {
  const redis = new Redis(url, { protocol: 2 });
  const later = (micros: number) => micros && micros + ageMs * 1000;
  for (const { name, type, expiresAt, value } of records) {
    if (type === 'string') {
      const bytes = Buffer.from(value, 'base64');
      for (const at of TIME_OFFSETS) bytes.writeDoubleBE(later(bytes.readDoubleBE(at)), at);
      await redis.set(name, bytes);
    } else if (type === 'zset') {
      for (const [member, score] of value) await redis.zadd(name, later(Number(score)), member);
    } else {
      for (const [id, fields] of value) {
        const [ms, sequence] = id.split('-');
        await redis.xadd(name, `${Number(ms) + ageMs}-${sequence}`, ...fields);
      }
    }
    await redis.pexpireat(name, expiresAt + ageMs);
  }
  redis.disconnect();
}

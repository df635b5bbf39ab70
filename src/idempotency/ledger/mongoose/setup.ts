import type { Connection, mongo } from 'mongoose';
import { objectsAmong, select } from '../adapters/clients.js';
import { assertOwnKeyspace, checkOptions, DURATION, type Rules } from '../setup-checks.js';
import { LedgerError } from '../transaction.js';
import { FORMAT_VERSION, type Collections } from './collections.js';

/** The second argument of `MongoLedger`. */
export interface MongoLedgerOptions {
  /** Starts the names of the ledger's collections. Default `onceward_`. */
  readonly collectionPrefix?: string;
  /** How long an operation is tried again after a write conflict or a failover. Default 10,000. */
  readonly lockTimeoutMs?: number;
}

/** What the ledger uses of the Mongoose that a connection comes from. */
interface MongooseInstance {
  readonly mongo: typeof mongo;
  readonly connection: Connection;
}

const RULES: Rules = {
  collectionPrefix: [
    (value) => typeof value === 'string' && /^[a-z][\w.-]{0,62}$/i.test(value),
    'at most 63 of letters, digits, _, . and -, with a letter first',
  ],
  lockTimeoutMs: DURATION,
};
const NO_CONNECTION =
  'MongoLedger takes a Mongoose connection, such as mongoose.connection or what @InjectConnection() gives.';

export function mongooseOf(connection: Connection): MongooseInstance {
  return (connection as unknown as { base: MongooseInstance }).base;
}

export function resolveSettings(
  connection: unknown,
  options: MongoLedgerOptions,
): Required<MongoLedgerOptions> {
  checkOptions('MongoLedger', RULES, options, isConnection(connection) ? [] : [NO_CONNECTION]);
  const { collectionPrefix = 'onceward_', lockTimeoutMs = 10_000 } = options;
  return { collectionPrefix, lockTimeoutMs };
}

/** Gives the connection's database, once it is open and known to have transactions. */
export async function openDatabase(connection: Connection): Promise<mongo.Db> {
  const { db } = await connection.asPromise();
  if (!db) {
    throw new LedgerError(
      "MongoLedger's connection has not been opened. Call mongoose.connect() before the application starts.",
    );
  }
  if (!('db' in db.collection('any')))
    throw new LedgerError('MongoLedger needs Mongoose 8.19 or later.');
  const { setName, msg } = await db.admin().command({ hello: 1 });
  if (setName !== undefined || msg === 'isdbgrid') return db;
  throw new LedgerError(
    'MongoLedger needs transactions, which a standalone MongoDB does not have. Make it a replica ' +
      'set of one member: start mongod with --replSet rs0, and run rs.initiate() once.',
  );
}

/** Marks the collections as this application's, and rejects if they are another's. */
export async function claimCollections(
  { application }: Collections,
  keyspace: string,
): Promise<void> {
  const owner = await application.findOneAndUpdate(
    { _id: 'application' },
    { $setOnInsert: { keyspace, version: FORMAT_VERSION } },
    { upsert: true, returnDocument: 'after' },
  );
  if (owner?.version !== FORMAT_VERSION) {
    throw new LedgerError("MongoLedger's collections were made by a later version. Upgrade it.");
  }
  assertOwnKeyspace(owner.keyspace, keyspace, {
    belongs: "MongoLedger's collections belong",
    separate: "new MongoLedger(connection, { collectionPrefix: 'shop_ledger_' })",
    release: `drop ${application.collectionName}.`,
  });
}

/**
 * Throws if models would write past the ledger: through a second connection to its database, or
 * because none of them is on its connection. Beside some that are, others may be of another database.
 */
export function assertConnectionIsUsed(providers: readonly unknown[], own: Connection): void {
  const ofModels = providers.flatMap((provider) =>
    typeof provider === 'function' && 'db' in provider ? [provider.db] : [],
  );
  const found = objectsAmong([...providers, ...ofModels, mongooseOf(own).connection]);
  assertNoSecondClient(found, own);
  const used = select(found, isConnection).filter((one) => one.modelNames().length > 0);
  const others = used.filter((one) => one.getClient() !== own.getClient());
  const addressOf = ({ host, port, name }: Connection): string => `${host}:${port}/${name}`;
  const isUsed = others.length < used.length || own.modelNames().length > 0;
  const escaping = others.filter((one) => !isUsed || addressOf(one) === addressOf(own));
  if (escaping.length === 0) return;
  throw new LedgerError(
    `The models ${escaping.flatMap((one) => one.modelNames()).join(', ')} are not on the ledger's ` +
      'connection, so their writes would not commit with the receipts, and a retry could repeat ' +
      'them. Give MongoLedger their connection, or make them with connection.model() on its own.',
  );
}

/** Throws if a client of the driver's own may be on the ledger's database. */
function assertNoSecondClient(found: readonly object[], own: Connection): void {
  const ofMongoose = [own, ...select(found, isConnection)].map((one) => one.getClient());
  const collections = select(found, isCollection).map(({ db }) => db);
  const databases = select([...found, ...objectsAmong(collections)], isDatabase);
  const clients = select([...found, ...databases.map(({ client }) => client)], isClient);
  const ownHosts = hostsOf(own.getClient());
  const mayBeOnIt = (client: mongo.MongoClient): boolean => {
    if (ofMongoose.includes(client)) return false;
    if (!hostsOf(client).some((host) => ownHosts.includes(host))) return false;
    const names = databases.filter((db) => db.client === client).map((db) => db.databaseName);
    if (names.length > 0) return names.includes(own.name);
    // The driver gives the name `test` to a URL that has none.
    return [own.name, 'test'].includes(client.options.dbName);
  };
  if (!clients.some(mayBeOnIt)) return;
  throw new LedgerError(
    "A MongoClient of the application is on the ledger's server but is not the ledger's, so its " +
      'writes would not commit with the receipts, and a retry could repeat them. Use ' +
      'connection.getClient() in its place or, if it is for another database, name that in its URL.',
  );
}

function hostsOf({ options: { srvHost, hosts } }: mongo.MongoClient): string[] {
  return srvHost ? [srvHost] : hosts.map(String);
}

// These go by shape, since the driver may be installed twice.
const isClient = (value: object): value is mongo.MongoClient =>
  'withSession' in value && Array.isArray((value as Partial<mongo.MongoClient>).options?.hosts);

const isDatabase = (value: object): value is mongo.Db =>
  'databaseName' in value && 'client' in value;

const isCollection = (value: object): value is mongo.Collection =>
  'dbName' in value && 'db' in value && 'bulkWrite' in value;

function isConnection(value: unknown): value is Connection {
  return typeof value === 'object' && value !== null && 'getClient' in value && 'useDb' in value;
}

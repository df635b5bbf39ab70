import pg from 'pg';
import { DatabaseError, type DatabaseFault } from '../database.error.js';

/** By SQLSTATE, or by its two-character class. */
const FAULTS: Partial<Record<string, DatabaseFault>> = {
  '23505': 'unique',
  '23503': 'foreign_key',
  '55P03': 'lock_timeout',
  '40001': 'lock_timeout', // a serialization failure: like a deadlock, it is cured by trying again
  '40P01': 'lock_timeout',
  '57014': 'lock_timeout', // the statement timeout, which bounds a queue of locks
  '22021': 'unstorable_text',
  '22P05': 'unstorable_text',
  '25006': 'unavailable', // read-only, as after a failover
  '25P03': 'unavailable', // idle in a transaction for too long
  '0A000': 'unavailable', // a migration changed the columns under a prepared statement
  '08': 'unavailable',
  '53': 'unavailable',
  '57': 'unavailable',
  '58': 'unavailable',
};

const UNKNOWN_CA =
  "The server's certificate is checked, with sslmode=require too, and its CA is not known here. " +
  "Add sslrootcert=<the CA's PEM file> to the URL, or use sslmode=no-verify to encrypt unchecked";

/** By the code of Node's TLS error. */
const CURES: Partial<Record<string, string>> = {
  DEPTH_ZERO_SELF_SIGNED_CERT: UNKNOWN_CA,
  SELF_SIGNED_CERT_IN_CHAIN: UNKNOWN_CA,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNKNOWN_CA,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNKNOWN_CA,
  ERR_TLS_CERT_ALTNAME_INVALID:
    'Connect by a name that the certificate has, or check only its CA with ' +
    'uselibpqcompat=true&sslmode=verify-ca',
};

export function classify(error: unknown): DatabaseError {
  // Whatever the server didn't say itself is a broken socket or a timeout.
  if (!(error instanceof pg.DatabaseError)) return unavailable(error);
  // It shares its SQLSTATE with an escaped NUL in JSON.
  if (error.routine === 'report_untranslatable_char') {
    return new DatabaseError('unencodable_text', error.message);
  }
  const code = error.code ?? '';
  const fault = FAULTS[code] ?? FAULTS[code.slice(0, 2)] ?? 'other';
  return new DatabaseError(fault, error.message, error.constraint);
}

export function unavailable(error: unknown): DatabaseError {
  if (error instanceof AggregateError) return unavailable(error.errors[0]);
  const { code = '', message } = error as NodeJS.ErrnoException;
  const cure = CURES[code];
  return new DatabaseError('unavailable', cure ? `${message}. ${cure}` : message);
}

import type { TransactionControl } from '../pooled/lent-client.js';

/**
 * A statement, by what it does to the transaction or the session around it. Its `text` is in lower case,
 * with no comments and no quoted strings. One of the kind `outside` commits, or is not known not to.
 */
export type Statement =
  | TransactionControl
  | {
      readonly text: string;
      readonly kind: 'read' | 'write' | 'call' | 'set' | 'temporary' | 'session_lock' | 'outside';
    };

/** Quoted strings and names, and comments. The server runs what is in a comment that opens with `!`. */
const QUOTED_OR_COMMENT =
  /'[^'\\]*(?:\\[^][^'\\]*)*'|"[^"\\]*(?:\\[^][^"\\]*)*"|`[^`]*`|(?:--(?=\s|$)|#)[^\n]*|\/\*M?!\d*|\/\*[^]*?\*\//g;
const LOCKS = /\b(?:for update|for share|lock in share mode)\b/;
const TABLE = '(?:[^ .(),]+ ?\\. ?)?`?([^ `(),]+)';
const READ_TABLE = new RegExp(`\\b(?:from|join) ${TABLE}`, 'g');
const INSERTED_TABLE = new RegExp(
  `^(?:insert|replace)(?: (?:low_priority|high_priority|ignore))*(?: into)? ${TABLE}`,
);

/** A quick test that most queries pass: one statement, which leaves transaction and session as they are. */
export function isPlainlyData(sql: string): boolean {
  return /^\s*(?:select|insert|update|delete)\b/i.test(sql) && !/;\s*\S|get_lock/i.test(sql);
}

export function statementsIn(sql: string): Statement[] {
  return sql
    .replace(QUOTED_OR_COMMENT, (token) => {
      if (token.startsWith('`')) return ` ${token.replace(/[\s;]/g, '_')}`;
      return /^['"]/.test(token) ? "''" : ' ';
    })
    .toLowerCase()
    .split(';')
    .map((text) => text.replace(/\s+/g, ' ').trim())
    .filter(Boolean)
    .map(classify);
}

/** The tables that a locking read names. */
export function tablesLockedBy({ text }: Statement): string[] {
  return LOCKS.test(text) ? Array.from(text.matchAll(READ_TABLE), ([, name = '']) => name) : [];
}

export function tableInsertedBy({ text }: Statement): string | undefined {
  return INSERTED_TABLE.exec(text)?.[1];
}

function classify(text: string): Statement {
  if (/\bget_lock ?\(/.test(text)) return { text, kind: 'session_lock' };
  if (/^[( ]*(?:select|with|values|table|show|explain|describe|desc)\b/.test(text)) {
    const writes = LOCKS.test(text) || /(?<!`)\b(?:update|delete)\b/.test(text);
    return { text, kind: writes ? 'write' : 'read' };
  }
  if (/^(?:insert|update|delete|replace|do|load data|load xml)\b/.test(text))
    return { text, kind: 'write' };
  if (/^call\b/.test(text)) return { text, kind: 'call' };
  if (/^(?:create(?: or replace)?|drop) temporary table\b/.test(text))
    return { text, kind: 'temporary' };
  const isSetting =
    /^set\b(?! (?:password|default role|statement|resource group)\b)(?!.*\bautocommit\b)/.test(
      text,
    );
  return controlIn(text) ?? { text, kind: isSetting ? 'set' : 'outside' };
}

function controlIn(text: string): TransactionControl | undefined {
  const [, start, modes = ''] =
    /^(begin(?: work)?$|start transaction\b|set (?:session |local )?transaction\b)(.*)/.exec(
      text,
    ) ?? [];
  if (start) {
    const kind = start.startsWith('set') ? 'set_transaction' : 'begin';
    // Only at this level does a snapshot last.
    return {
      text,
      kind,
      modes: modes
        .replaceAll(',', ' ')
        .replace('with consistent snapshot', 'isolation level repeatable read'),
    };
  }
  const [, end, chain] =
    /^(commit|rollback)(?: work)?(?:( and chain)| and no chain)?(?: no release)?$/.exec(text) ?? [];
  if (end) return { text, kind: end as 'commit' | 'rollback', chain: chain !== undefined };
  const [, verb, name = ''] =
    /^(savepoint|release savepoint|rollback(?: work)? to(?: savepoint)?) `?([^ `]+)`?$/.exec(
      text,
    ) ?? [];
  if (!verb) return undefined;
  if (verb === 'savepoint') return { text, kind: verb, name };
  return { text, kind: verb.startsWith('release') ? 'release' : 'rollback_to', name };
}

import type { TransactionControl } from '../pooled/lent-client.js';

/** A statement, by what it does to the transaction or the session around it. */
export type Statement = TransactionControl | SessionStatement;

type SessionStatement = { readonly text: string } &
  /** The names may be placeholders, such as `$1`. */
  (
    | { readonly kind: 'set'; readonly names: readonly string[]; readonly isLocal: boolean }
    | { readonly kind: 'reset_all' | 'session_lock' | 'two_phase' | 'listen' | 'other' }
  );

/** What opens a comment or a quotation, or ends a statement. Words are matched to be skipped. */
const TOKEN =
  /--|\/\*|[eE]?'|"|;|\$(?:[a-zA-Z_\x80-\uffff][\w\x80-\uffff]*)?\$|[a-zA-Z_\x80-\uffff][\w$\x80-\uffff]*/g;
const PLAINLY_DATA = /^\s*(?:select|insert|update|delete|with)\b[^;]*(?:;\s*)?$/i;
const SESSION_FUNCTION = /advisory_lock|set_config/i;

/** The settings that `SET` and `RESET` know by other words than their names. */
const SETTING_NAMES: Partial<Record<string, string>> = {
  'time zone': 'timezone',
  schema: 'search_path',
  authorization: 'session_authorization',
};

/** The statements of a query if any is more than `other`. Most queries take two quick tests. */
export function controlIn(sql: string): Statement[] | undefined {
  if (PLAINLY_DATA.test(sql) && !SESSION_FUNCTION.test(sql)) return undefined;
  const statements = split(sql).map(({ text, words }) => classify(text, words.join(' ')));
  return statements.some(({ kind }) => kind !== 'other') ? statements : undefined;
}

/** False if it surely writes, or has an effect that a read-only transaction would let through. */
export function mayOnlyRead(sql: string): boolean {
  return (
    /^[\s(]*(?:select|with|show)\b/i.test(sql) && !/pg_notify|pg_\w*advisory|set_config/i.test(sql)
  );
}

/** Whether later statements on the same connection may depend on this one. */
export function setsSessionState(sql: string): boolean {
  return /^\s*(?:set\s+(?!\s|local|transaction|constraints)|create\s+temp|select\s+(?:set_config|pg_(?:try_)?advisory_lock))/i.test(
    sql,
  );
}

/** Whether it leaves something in the session that `ClientSettings` doesn't keep apart. */
export function outlivesTransaction(sql: string): boolean {
  return (
    /^\s*(?:create\s+temp|prepare\s|declare\s[^]*\swith\s+hold|set\s+session\s+char)/i.test(sql) ||
    (/set_config/i.test(sql) && /\bfalse\b/i.test(sql))
  );
}

function classify(text: string, words: string): Statement {
  const [, verb, rest = ''] =
    /^(begin|start|commit|end|rollback|abort)\b(?: work\b| transaction\b)? ?(.*)/.exec(words) ?? [];
  if (/^(?:prepare transaction$|(?:commit|rollback) prepared\b)/.test(words)) {
    return { text, kind: 'two_phase' };
  }
  if (verb === 'begin' || verb === 'start') return { text, kind: 'begin', modes: rest };
  if (verb === 'rollback' && /^to\b/.test(rest)) {
    return { text, kind: 'rollback_to', name: savepointIn(text) };
  }
  if (verb) {
    const kind = verb === 'commit' || verb === 'end' ? 'commit' : 'rollback';
    return { text, kind, chain: rest === 'and chain' };
  }
  const modes = /^set (?:local |session )?transaction (?!snapshot)(.*)/.exec(words)?.[1];
  if (modes) return { text, kind: 'set_transaction', modes };
  const [first] = words.split(' ', 1);
  if (first === 'savepoint' || first === 'release') {
    return { text, kind: first, name: savepointIn(text) };
  }
  if (first === 'listen' || first === 'unlisten') return { text, kind: 'listen' };
  if (/^(?:reset|discard) all$/.test(words)) return { text, kind: 'reset_all' };
  if (/\bpg_(?:try_)?advisory_lock(?:_shared)?\b/.test(words))
    return { text, kind: 'session_lock' };
  return settingsIn(text, words) ?? { text, kind: 'other' };
}

function savepointIn(text: string): string {
  const [, quoted, bare = ''] = /(?:"([^"]*)"|([^\s"]+))$/.exec(withoutComments(text)) ?? [];
  return quoted ?? bare.toLowerCase();
}

function settingsIn(text: string, words: string): Statement | undefined {
  if (/^select (?:pg_catalog )?set_config\b/.test(words) && !/\bfrom\b/.test(words)) {
    const calls = text.matchAll(/set_config\s*\(\s*(?:'([^']+)'|(\$\d+))/gi);
    const names = Array.from(calls, ([, name, placeholder]) => name ?? placeholder ?? '');
    return {
      text,
      kind: 'set',
      names,
      isLocal: /\btrue\b/.test(words) && !/\bfalse\b/.test(words),
    };
  }
  const [, scope, name] =
    /^(?:re)?set\s+(?:(local|session)\s+)?(time\s+zone|[\w$."]+)/i.exec(withoutComments(text)) ??
    [];
  const setting = name?.toLowerCase().replaceAll('"', '').replace(/\s+/, ' ');
  if (!setting || /^(?:constraints|characteristics|transaction)$/.test(setting)) return undefined;
  const isLocal = scope?.toLowerCase() === 'local';
  return { text, kind: 'set', names: [SETTING_NAMES[setting] ?? setting], isLocal };
}

function withoutComments(text: string): string {
  return text.replace(/--.*|\/\*[^]*?\*\//g, ' ').trim();
}

/** Splits at semicolons as PostgreSQL does. `words` are those outside comments and quotations. */
function split(sql: string): { text: string; words: string[] }[] {
  const statements = [];
  const tokens = new RegExp(TOKEN);
  let start = 0;
  let words: string[] = [];
  let inFunctionBody = false;
  for (let match = tokens.exec(sql); match; match = tokens.exec(sql)) {
    const [token] = match;
    if (token === ';' && !inFunctionBody) {
      statements.push({ text: sql.slice(start, match.index), words });
      [start, words] = [tokens.lastIndex, []];
    } else if (/^(?:--|\/\*|e?'|"|\$)/i.test(token)) {
      tokens.lastIndex = endOf(token, sql, tokens.lastIndex);
    } else {
      const [previous, word] = [words.at(-1), token.toLowerCase()];
      if (words[0] === 'create' && previous === 'begin' && word === 'atomic') inFunctionBody = true;
      if ((previous === ';' || previous === 'atomic') && word === 'end') inFunctionBody = false;
      words.push(word);
    }
  }
  statements.push({ text: sql.slice(start), words });
  return statements.filter((statement) => statement.words.length > 0);
}

/** The index after the comment or quotation that `opener` began. */
function endOf(opener: string, sql: string, from: number): number {
  const marks = marksOf(opener);
  marks.lastIndex = from;
  let depth = 1;
  for (let match = marks.exec(sql); match; match = marks.exec(sql)) {
    if (match[0] === '/*') depth++;
    else if (match[1] !== undefined && --depth === 0) return marks.lastIndex;
  }
  return sql.length;
}

/** Finds the closer, as its first group, and whatever could be mistaken for it. */
function marksOf(opener: string): RegExp {
  if (opener === '--') return /([\r\n])/g;
  if (opener === '/*') return /\/\*|(\*\/)/g;
  if (/^e'/i.test(opener)) return /\\.|''|(')/gs;
  return new RegExp(`(${opener.replaceAll('$', '\\$')})`, 'g');
}
